/* PLACEHOLDER */
#include "devices/gpu/driver.h"
static void survey(gpu_survey *found) { survey_fail(found, false, "there is no CUDA driver"); }
const gpu_driver cuda_driver = {.name = "cuda", .survey = survey};
