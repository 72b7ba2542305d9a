/* Layers and losses of neural networks, for the wrappers in lanewise.nn. */
#include "binding.h"

static lw_array *bind_relu(lw_scope *s, PyObject *const *args) {
    return lw_relu(s, to_array(s, args[0]));
}

static lw_array *bind_sigmoid(lw_scope *s, PyObject *const *args) {
    return lw_sigmoid(s, to_array(s, args[0]));
}

static lw_array *bind_swish(lw_scope *s, PyObject *const *args) {
    return lw_swish(s, to_array(s, args[0]));
}

static lw_array *bind_gelu(lw_scope *s, PyObject *const *args) {
    return lw_gelu(s, to_array(s, args[0]), to_flag(s, args[1]));
}

static lw_array *bind_softmax(lw_scope *s, PyObject *const *args) {
    axes_argument axes = to_axes(s, args[1]);
    return lw_softmax(s, to_array(s, args[0]), axes.count, axes.items);
}

static lw_array *bind_log_softmax(lw_scope *s, PyObject *const *args) {
    axes_argument axes = to_axes(s, args[1]);
    return lw_log_softmax(s, to_array(s, args[0]), axes.count, axes.items);
}

static lw_array *bind_logsumexp(lw_scope *s, PyObject *const *args) {
    axes_argument axes = to_axes(s, args[1]);
    return lw_logsumexp(s, to_array(s, args[0]), axes.count, axes.items, to_flag(s, args[2]));
}

/* (logits, labels, axis, reduction, label_smoothing, ignored label or None) */
static lw_array *bind_cross_entropy(lw_scope *s, PyObject *const *args) {
    int64_t ignored = args[5] == Py_None ? 0 : to_integer(s, args[5]);
    lw_cross_entropy_options options = {sizeof options, (lw_loss_reduction)to_integer(s, args[3]),
                                        to_real(s, args[4]), args[5] == Py_None ? NULL : &ignored};
    return lw_cross_entropy(s, to_array(s, args[0]), to_array(s, args[1]), to_axis(s, args[2]),
                            &options);
}

static lw_array *bind_layer_norm(lw_scope *s, PyObject *const *args) {
    axes_argument axes = to_axes(s, args[3]);
    return lw_layer_norm(s, to_array(s, args[0]), to_optional_array(s, args[1]),
                         to_optional_array(s, args[2]), axes.count, axes.items,
                         to_real(s, args[4]));
}

/* (x, scale, bias, running, mode, axis, momentum, eps), where `running` is a pair or is empty. The
 * result is followed by as many arrays. */
static PyObject *bind_batch_norm(lw_scope *s, PyObject *const *args) {
    array_list running = to_arrays(s, args[3]);
    lw_array *y = lw_batch_norm(
        s, to_array(s, args[0]), to_optional_array(s, args[1]), to_optional_array(s, args[2]),
        running.count == 2 ? running.items : NULL, (lw_norm_mode)to_integer(s, args[4]),
        to_axis(s, args[5]), to_real(s, args[6]), to_real(s, args[7]));
    return wrap_list(s, list_join(s, LIST_OF(y), running));
}

static lw_array *bind_quantize(lw_scope *s, PyObject *const *args) {
    return lw_quantize(s, to_array(s, args[0]), to_array(s, args[1]), to_array(s, args[2]),
                       to_dtype(s, args[3]));
}

static lw_array *bind_dequantize(lw_scope *s, PyObject *const *args) {
    return lw_dequantize(s, to_array(s, args[0]), to_array(s, args[1]), to_array(s, args[2]),
                         to_dtype(s, args[3]));
}

ARRAY_BINDING(relu, 1)
ARRAY_BINDING(sigmoid, 1)
ARRAY_BINDING(swish, 1)
ARRAY_BINDING(gelu, 2)
ARRAY_BINDING(softmax, 2)
ARRAY_BINDING(log_softmax, 2)
ARRAY_BINDING(logsumexp, 3)
ARRAY_BINDING(cross_entropy, 6)
ARRAY_BINDING(layer_norm, 5)
OBJECT_BINDING(batch_norm, 8)
ARRAY_BINDING(quantize, 4)
ARRAY_BINDING(dequantize, 4)

PyMethodDef nn_functions[] = {METHOD(relu, NULL),
                              METHOD(sigmoid, NULL),
                              METHOD(swish, NULL),
                              METHOD(gelu, NULL),
                              METHOD(softmax, NULL),
                              METHOD(log_softmax, NULL),
                              METHOD(logsumexp, NULL),
                              METHOD(cross_entropy, NULL),
                              METHOD(layer_norm, NULL),
                              METHOD(batch_norm, NULL),
                              METHOD(quantize, NULL),
                              METHOD(dequantize, NULL),
                              {0}};
