# The C side of the kernels. The headers document each member.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t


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

    float update_limit "sd_update_limit"(float partner_square, float alpha, float clip)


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

    ctypedef struct Panel "sd_panel":
        Row *rows
        int32_t n_rows
        int32_t stride
        float *values
        float *gradients
        float mean_square

    ctypedef struct Windows "sd_windows":
        const int32_t *starts
        const int32_t *ends
        const float *weights
        int32_t radius
        int32_t first
        int32_t last
        const int32_t *rows

    ctypedef struct Lanes "sd_lanes":
        float lanes[TILE]

    ctypedef struct Output "sd_output":
        float *values
        int32_t n_blocks
        float error_sum

    ctypedef struct TileColumn "sd_column":
        Lanes weight
        Lanes yes
        int32_t outputs[TILE]

    ctypedef struct Tile "sd_tile":
        int32_t block_size
        float block_penalty
        float tail_weight
        float noise_weight
        float alpha
        bint is_tree
        float *queries[TILE]
        float *query_gradients[TILE]
        int32_t stride
        Output *outputs
        int32_t n_outputs
        int32_t n_shared
        int32_t n_true
        int32_t n_own
        TileColumn *columns
        const int32_t *negatives
        int32_t n_draws
        float *scratch
        const float **upcoming
        const float **upcoming_end

    ctypedef struct TileKernels "sd_tile_kernels":
        int32_t lanes
        void (*gather)(Panel *panel) noexcept nogil
        void (*scatter)(const Panel *panel, const float *rates, float limit) noexcept nogil
        void (*set_targets)(
            Tile *tile, const Windows *windows, const int32_t *columns, const int32_t *positions, const uint8_t *codes,
            int count
        ) noexcept nogil
        float (*pool)(const Panel *inputs, const Windows *windows, Pooling pooling, float *queries) noexcept nogil
        void (*unpool)(Panel *inputs, const Windows *windows, Pooling pooling, float *gradients) noexcept nogil
        size_t (*scratch_size)(const Tile *tile) noexcept nogil
        void (*forward)(Tile *tile) noexcept nogil
        float (*loss)(const Tile *tile) noexcept nogil
        float (*survival)(const Tile *tile, int column, int lane, int n_blocks) noexcept nogil
        float (*backward)(Tile *tile, float query_square, float limit) noexcept nogil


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
