/* Between a word's row in a panel and the rows of its n-grams. Nothing past the word's `length` is touched. */
#include "tile_interface.h"
#include "vector.h"

static float add_mean(float *word, int length, const sd_row *ngrams, int count, float sign) {
    const float weight = count ? sign / count : 0;
    for (int i = 0; i < count; i++) {
        const int shared = smaller(ngrams[i].length, length);
        for (int chunk = 0; chunk < shared / LANES; chunk++)
            ((vec *)word)[chunk] += weight * ((const vec *)ngrams[i].values)[chunk];
        for (int j = shared / LANES * LANES; j < shared; j++) word[j] += weight * ngrams[i].values[j];
    }
    return square_of(word, length);
}

static void add_to_each(const sd_row *ngrams, const float *rates, int count, const float *gradient, int length,
                        float limit) {
    const float most = limit / sqrtf(square_of(gradient, length) + 1e-30f);
    for (int i = 0; i < count; i++)
        add_scaled(ngrams[i].values, gradient, smaller(ngrams[i].length, length), rates[i] < most ? rates[i] : most);
}
