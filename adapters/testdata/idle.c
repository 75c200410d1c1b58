/* A backend that does nothing, so that only the protocol takes time. */
#include "opkiln.h"

static opkiln_status run(opkiln_call *call) { return (void)call, OPKILN_OK; }

int main(void) {
    static opkiln_backend backend;
    backend.run = run;
    return opkiln_serve(&backend);
}
