/* Surface normals of a sphere, each from 16 nearby points. The answer is known: the normal at a
 * point of the unit sphere is the point itself. */
#include <math.h>
#include <stdio.h>

#include <lanewise/lanewise.h>

enum { COUNT = 10000, NEIGHBOURS = 16 };

static float centres[COUNT][3], neighbourhoods[COUNT][NEIGHBOURS][3], normals[COUNT][3];

/* One neighbourhood, of shape (k, 3). */
static void normal(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    const int along_points[] = {0};
    lw_array *centred = lw_subtract(s, in[0], lw_mean(s, in[0], 1, along_points, false));
    lw_array *scatter = lw_matmul(s, lw_matrix_transpose(s, centred), centred);
    out[0] = lw_select(s, lw_eigh(s, scatter, NULL).eigenvectors, 1, 0);
}

static void place(float *point, double latitude, double longitude) {
    point[0] = (float)(cos(latitude) * cos(longitude));
    point[1] = (float)(cos(latitude) * sin(longitude));
    point[2] = (float)sin(latitude);
}

int main(void) {
    for (int i = 0; i < COUNT; i++) {
        double latitude = 2.0 * i / COUNT - 1, longitude = 2.4 * i;
        place(centres[i], latitude, longitude);
        for (int j = 0; j < NEIGHBOURS; j++) {
            double angle = 2 * acos(-1) * j / NEIGHBOURS;
            place(neighbourhoods[i][j], latitude + 0.01 * sin(angle),
                  longitude + 0.01 * cos(angle));
        }
    }

    lw_scope *s = lw_scope_new();
    const int64_t shape[] = {COUNT, NEIGHBOURS, 3};
    lw_array *points = lw_array_wrap(s, neighbourhoods, LW_FLOAT32, 3, shape, NULL, NULL, NULL);
    lw_function *one = lw_function_new(s, normal, 1, 1, NULL, NULL);
    lw_array *result;
    lw_call(s, lw_vmap(s, one, NULL), 1, &points, 1, &result);
    lw_array_copy_to(s, result, normals, sizeof normals);
    if (lw_scope_status(s) != LW_OK) fprintf(stderr, "%s\n", lw_scope_message(s));
    lw_scope_free(s);

    int right = 0;
    for (int i = 0; i < COUNT; i++) {
        double cosine = 0;
        for (int axis = 0; axis < 3; axis++) cosine += normals[i][axis] * centres[i][axis];
        right += fabs(fabs(cosine) - 1) < 1e-5;
    }
    printf("%d of %d normals point along the radius\n", right, COUNT);
    return right != COUNT;
}
