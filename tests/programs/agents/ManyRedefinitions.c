#include "agent.h"

void load(const char *options) { NEED(.can_redefine_classes = 1); }
