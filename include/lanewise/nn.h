/* Layers and losses of neural networks, with PyTorch's definitions. They take real numbers. Half
 * precision is computed in float32 and rounded once, and integers become float64. */
#ifndef LANEWISE_NN_H
#define LANEWISE_NN_H

#include "manipulation.h"

/* Activations. Their derivatives, of any order, are finite for every input but NaN. */

/* max(x, 0), with slope 0 at 0. Integers stay integers. */
LW_API lw_array *lw_relu(lw_scope *s, lw_array *x);
LW_API lw_array *lw_sigmoid(lw_scope *s, lw_array *x);
/* x sigmoid(x) */
LW_API lw_array *lw_swish(lw_scope *s, lw_array *x);
/* x times the normal distribution function of x, or with `approximate` the usual form with tanh. */
LW_API lw_array *lw_gelu(lw_scope *s, lw_array *x, bool approximate);

/* Over `axis_count` axes, or LW_ALL_AXES. An element of -infinity is masked out. Where all are,
 * the first two give NaN, and the last gives -infinity with a derivative of 0. */
LW_API lw_array *lw_softmax(lw_scope *s, lw_array *x, int axis_count, const int *axes);
LW_API lw_array *lw_log_softmax(lw_scope *s, lw_array *x, int axis_count, const int *axes);
LW_API lw_array *lw_logsumexp(lw_scope *s, lw_array *x, int axis_count, const int *axes,
                              bool keepdims);

typedef enum { LW_LOSS_MEAN, LW_LOSS_SUM, LW_LOSS_EACH } lw_loss_reduction;

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does
 * a NULL pointer to the whole. */
typedef struct {
    size_t size;
    lw_loss_reduction reduction;
    double label_smoothing;       /* the share of each target that is spread over all classes */
    const int64_t *ignored_label; /* its examples have no loss, and do not count in the mean */
} lw_cross_entropy_options;

/* The classes lie along `axis`. `labels` are integers, in the shape of `logits` less that axis, or
 * probabilities, in its whole shape. Half precision gives float32, which survives a loss scale. */
LW_API lw_array *lw_cross_entropy(lw_scope *s, lw_array *logits, lw_array *labels, int axis,
                                  const lw_cross_entropy_options *options);

/* Both norms give (x - mean) / sqrt(variance + eps) * scale + bias, with the biased variance and in
 * the dtype of `x`. `scale` and `bias` may each be NULL or a scalar. 1e-5 is the usual `eps`. */

/* The moments are taken over these axes, whose sizes are the shape of `scale` and `bias`. */
LW_API lw_array *lw_layer_norm(lw_scope *s, lw_array *x, lw_array *scale, lw_array *bias,
                               int axis_count, const int *axes, double eps);

typedef enum {
    LW_NORM_INFER,     /* by the running moments, which stay as they are */
    LW_NORM_TRAIN,     /* by the moments of the batch */
    LW_NORM_TRAIN_SYNC /* by those of all ranks' batches together, which may be uneven or empty */
} lw_norm_mode;

/* The channels lie along `axis`, and the other arrays have an element for each. `running` holds the
 * mean and the variance, and may be NULL in training. Training replaces both by
 * (1 - momentum) old + momentum new, with the unbiased variance; one that the batch is too small to
 * estimate stays. 0.1 is the usual `momentum`. No derivative passes from `x` to `running`. */
LW_API lw_array *lw_batch_norm(lw_scope *s, lw_array *x, lw_array *scale, lw_array *bias,
                               lw_array **running, lw_norm_mode mode, int axis, double momentum,
                               double eps);

/* round(x / scale) + zero_point, in an integer dtype and held within its range, and the way back to
 * a float dtype. Halves round to even, and NaN gives 0. The parameters broadcast to the array. */
LW_API lw_array *lw_quantize(lw_scope *s, lw_array *x, lw_array *scale, lw_array *zero_point,
                             lw_dtype dtype);
LW_API lw_array *lw_dequantize(lw_scope *s, lw_array *q, lw_array *scale, lw_array *zero_point,
                               lw_dtype dtype);

#endif
