#ifndef LANEWISE_TRAIN_LOSS_SCALE_H
#define LANEWISE_TRAIN_LOSS_SCALE_H

#include "lanewise/amp.h"

/* A user's figures, checked; or the defaults for NULL. */
lw_loss_scale loss_scale_read(lw_scope *s, const lw_loss_scale *given);

extern const lw_loss_scale no_loss_scale;

#endif
