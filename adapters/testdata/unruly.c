/* A transform that does what its alpha says. adapters_test.go has the list. */
#include "opkiln.h"

static opkiln_status run(opkiln_call *call) {
    float *x = (float *)call->inputs[0].data, *y = (float *)call->outputs[0].data, first = x[0];
    const int deed = (int)opkiln_number(call, "alpha");
    double beta;
    printf("deed %d\n", deed);
    if (!opkiln_given(call, "alpha") || opkiln_given(call, "beta") || opkiln_list(call, "beta", &beta, 1) != 1) abort();
    for (int64_t i = 0; i < call->outputs[0].count - (deed == 6); i++) y[opkiln_offset(call->outputs, i)] = (float)(deed * (double)x[i] + beta);
    switch (deed) {
    case 2: y[6] = 0; break;
    case 3: y[-1] = 0; break;
    case 4: y[1] = 0; break;
    case 5: x[0] = x[1], x[1] = first; break;
    case 7: return opkiln_decline(call, "not today");
    case 8: return opkiln_error(call, "%d%% wrong\nin two lines", 100);
    case 9: return opkiln_fatal(call, "spoilt");
    case 10: return opkiln_fault(call, "out_of_bounds", "seen on the device");
    }
    return OPKILN_OK;
}

static opkiln_status algorithms(opkiln_call *call) {
    opkiln_algorithm("eng1{k2=3}", 64, call->algorithm, "");
    opkiln_algorithm("b", 0, "", "too slow");
    return OPKILN_OK;
}

int main(void) {
    static opkiln_backend backend;
    backend.run = run, backend.algorithms = algorithms, backend.device = "a device";
    return opkiln_serve(&backend);
}
