/* Trains a skip-gram tile of the usual shape as often as the argument says, for arm.py to count its instructions. */
#include "portable.c"

enum { WIDTH = 208, N_DRAWS = 24, N_WORDS = SD_TILE + N_DRAWS };

static float inputs[N_WORDS][WIDTH], contexts[N_WORDS][WIDTH], rates[N_WORDS], weights[4 * SD_TILE];
static int32_t words[SD_TILE], starts[SD_TILE], ends[SD_TILE], negatives[SD_DRAWN][N_DRAWS];

int main(int n_arguments, char **arguments) {
    sd_job job = {.inputs = {inputs[0], NULL, N_WORDS}, .contexts = {contexts[0], NULL, N_WORDS}, .rates = rates,
                  .width = WIDTH, .z_step = 64, .log_penalty = 0.002f, .alpha = 0.025f, .clip = 8, .words = words,
                  .starts = starts, .ends = ends, .weights = weights + 2 * SD_TILE, .n_words = SD_TILE,
                  .negatives = negatives[0], .n_draws = N_DRAWS, .reuse = 1, .noise_weight = 5.0f / N_DRAWS};
    for (int i = 0; i < SD_TILE; i++) words[i] = i, ends[i] = SD_TILE;
    for (int k = 0; k < SD_DRAWN * N_DRAWS; k++) negatives[k / N_DRAWS][k % N_DRAWS] = SD_TILE + k % N_DRAWS;
    job.memory = aligned_alloc(64, tile_kernels.memory_size(&job));
    tile_kernels.begin(&job);
    for (int left = atoi(arguments[n_arguments - 1]); left; left--) tile_kernels.train(&job, 0, SD_TILE);
}
