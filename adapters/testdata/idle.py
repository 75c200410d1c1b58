"""A backend that does nothing, so that only the protocol takes time."""

import opkiln

opkiln.serve(opkiln.on_host({"abs": lambda _call: None}))
