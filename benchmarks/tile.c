/* Trains a skip-gram tile of the usual shape as often as the argument says, for arm.py to count its instructions. */
#include "portable.c"

enum { WIDTH = 208, N_TRUE = 15, N_DRAWS = 24, N_OUTPUTS = N_TRUE + N_DRAWS };

static float inputs[SD_TILE][WIDTH], gradients[SD_TILE][WIDTH], contexts[N_OUTPUTS][WIDTH];
static sd_output outputs[1 + N_OUTPUTS];
static sd_column columns[N_TRUE];
static int32_t negatives[N_DRAWS];

int main(int n_arguments, char **arguments) {
    sd_tile tile = {.block_size = 16, .tail_weight = 30, .noise_weight = 5.0f / N_DRAWS, .alpha = 0.025f,
                    .stride = WIDTH, .outputs = outputs + 1, .n_outputs = N_OUTPUTS, .n_shared = N_OUTPUTS,
                    .n_true = N_TRUE, .columns = columns, .negatives = negatives, .n_draws = N_DRAWS};
    for (int i = 0; i < SD_TILE; i++) tile.queries[i] = inputs[i], tile.query_gradients[i] = gradients[i];
    for (int o = 0; o < N_OUTPUTS; o++) tile.outputs[o] = (sd_output){contexts[o], WIDTH / 16};
    for (int k = 0; k < N_DRAWS; k++) negatives[k] = N_TRUE + k;
    tile.scratch = aligned_alloc(64, tile_kernels.scratch_size(&tile) * sizeof(float));
    for (int left = atoi(arguments[n_arguments - 1]); left; left--) {
        tile_kernels.forward(&tile);
        tile_kernels.backward(&tile, 1, 1);
    }
}
