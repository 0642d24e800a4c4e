# The C side of the kernels. The headers document each member.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "c/common.h" nogil:
    ctypedef struct Slot "sd_slot":
        int64_t offset
        int32_t length
        int32_t capacity

    ctypedef struct Row "sd_row":
        float *values
        int32_t length

    ctypedef enum Pooling "sd_pooling":
        SD_SEPARATE
        SD_MEAN
        SD_SUM


cdef extern from "c/step_interface.h" nogil:
    ctypedef struct Step "sd_step":
        int32_t block_size
        float block_penalty
        float tail_weight
        float log_tail_weight
        float l2_penalty
        Row *inputs
        float *input_rates
        int32_t n_inputs
        Pooling pooling
        Row *outputs
        int32_t n_outputs
        const uint8_t *codes
        float alpha
        float clip
        int32_t n_queries
        int32_t n_blocks
        void *scratch

    ctypedef enum Status "sd_status":
        SD_OK
        SD_DIVERGED
        SD_NO_MEMORY

    ctypedef struct StepKernels "sd_step_kernels":
        Status (*forward)(Step *step) noexcept nogil
        float (*log_probability)(const Step *step, int query, int output) noexcept nogil
        int (*draw_blocks)(const Step *step, int query, int output, float uniform) noexcept nogil
        void (*add_sample)(Step *step, int query, int output, int blocks, int n_samples) noexcept nogil
        void (*backward)(Step *step) noexcept nogil
        void (*prefetch)(Row row) noexcept nogil


cdef extern from "c/tile_interface.h" nogil:
    enum:
        TILE "SD_TILE"
        BATCH "SD_BATCH"
        POOL "SD_POOL"
        DRAWN "SD_DRAWN"

    ctypedef struct Arena "sd_arena":
        float *values
        const Slot *slots
        int32_t n_plain

    ctypedef struct Job "sd_job":
        Arena inputs, contexts, nodes
        const float *rates
        int32_t width, z_step
        float log_penalty, alpha, clip
        Pooling pooling
        const int64_t *path_starts
        const int32_t *path_nodes
        const uint8_t *path_codes
        int32_t longest_path
        const int32_t *words
        const int32_t *starts
        const int32_t *ends
        const float *weights
        int32_t n_words, radius, margin, shift
        const int32_t *negatives
        int32_t n_draws, reuse
        float noise_weight
        uint32_t n_tiles
        int32_t wants_loss
        double loss, n_observed, n_beyond
        void *memory

    const int32_t *negatives_of "sd_negatives_of"(const Job *job, uint32_t tile)

    ctypedef struct TileKernels "sd_tile_kernels":
        int32_t lanes
        size_t (*memory_size)(const Job *job) noexcept nogil
        void (*begin)(Job *job) noexcept nogil
        bint (*train)(Job *job, int first, int last) noexcept nogil
        void (*regularize)(Row w, Row c, float w_kept, float c_kept, float share, float ratio) noexcept nogil


cdef extern from "c/search_interface.h" nogil:
    enum:
        QUERIES "SD_QUERIES"
        SLACK "SD_SLACK"
        TABLE "SD_TABLE"

    ctypedef struct Floats "sd_floats":
        const void *values
        const Slot *slots
        int64_t n_rows
        bint is_half

    ctypedef struct Codes "sd_codes":
        const uint8_t *data
        int64_t size
        const int64_t *offsets
        const int32_t *lengths
        int64_t n_rows
        int32_t bits
        float curve
        const float *centres
        const float *steps

    ctypedef struct Best "sd_best":
        float *scores
        int64_t *rows
        int32_t size
        int64_t skipped

    ctypedef struct SearchKernels "sd_search_kernels":
        void (*dots)(Floats rows, Row query, float *out, float *squares) noexcept nogil
        void (*code_dots)(const Codes *codes, const float *query, const float *tables, float *out) noexcept nogil
        void (*rank)(
            const float *matrix, const int32_t *lengths, int32_t n_rows, int32_t width, int64_t first_row,
            const float *queries, int32_t n_queries, Best *best
        ) noexcept nogil

    float from_half "sd_from_half"(uint16_t half)
    void offer "sd_offer"(Best *best, float score, int64_t row)


cdef extern from "c/threads.h" nogil:
    const uint64_t SD_FLUSH_DENORMALS
    uint64_t sd_float_mode()
    void sd_set_float_mode(uint64_t mode)
    int32_t load_int32 "sd_load"(const int32_t *place)
    void store_int32 "sd_store"(int32_t *place, int32_t value)


cdef const StepKernels *active_step() noexcept nogil
cdef const TileKernels *active_tiles(int32_t block_size) noexcept nogil
cdef const SearchKernels *active_search() noexcept nogil
