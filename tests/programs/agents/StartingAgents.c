#include "agent.h"

void load(const char *options) { say("Agent_OnLoad with %s", options ? text("'%s'", options) : "no options"); }

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) { say("Agent_OnUnload"); }
