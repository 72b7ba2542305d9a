/* The parts of `lanewise doctor`. None gives up: what cannot be learnt is reported as unknown. */
#ifndef LANEWISE_CLI_DOCTOR_H
#define LANEWISE_CLI_DOCTOR_H

#include "command.h"

/* The drivers, the toolkits and the devices, with a test of each device. */
void examine_devices(report *r);
/* Dead paths, and other copies of Lanewise. */
void examine_environment(report *r, const command_host *host);

#endif
