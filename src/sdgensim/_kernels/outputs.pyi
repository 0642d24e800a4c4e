from typing import final

@final
class OutputRows: ...
