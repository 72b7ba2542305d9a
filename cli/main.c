#include "command.h"

int main(int count, char **arguments) { return command_main(NULL, count - 1, arguments + 1); }
