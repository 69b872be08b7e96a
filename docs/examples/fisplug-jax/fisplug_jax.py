"""A JAX backend, as a plugin: `TSKClassifier(backend="jax")`, or pass JAX arrays.

JAX is imported where it is used, so that an installed plugin does not slow other fits down.
"""

from dataclasses import dataclass, replace

import array_api_compat
import numpy as np

import fisplug


@dataclass(frozen=True)
class JaxBackend(fisplug.Backend):
    """JAX, with each training step compiled by `jax.jit`."""

    def checked(self):
        import jax

        if not isinstance(self.device, str):
            return self
        platform, _, index = self.device.partition(":")
        try:
            return replace(self, device=jax.devices(platform)[int(index or 0)])
        except (RuntimeError, IndexError) as error:
            raise ValueError(f"JAX has no device {self.device!r}: {error}") from error

    @property
    def xp(self):
        import jax.numpy

        return jax.numpy

    def owns(self, array):
        return array_api_compat.is_jax_array(array)

    def computing(self):
        import jax

        # JAX would turn float64 into float32. This setting ends with the call.
        return jax.enable_x64(True)

    def from_numpy(self, array):
        with self.computing():
            return self.xp.asarray(array, device=self.device)

    def to_numpy(self, array):
        return np.asarray(array)

    def derive(self, function, variables, constants):
        import jax

        value, pullback = jax.vjp(lambda traced: function(self.xp, traced, constants), variables)
        return value, lambda gradient: pullback(gradient)[0]

    @property
    def tile_bytes(self):
        return 2**26  # the compiler fuses the temporaries away, but takes longer for every tile

    def compiled(self, function):
        import jax

        programs = {}

        def run(*arguments):
            leaves = jax.tree.leaves(arguments)
            shapes = tuple(leaf.shape for leaf in leaves)
            if shapes not in programs:
                # The step closes over the data, which must not be compiled in as constants.
                traced, result = jax.make_jaxpr(function, return_shape=True)(*arguments)
                program = jax.jit(
                    lambda data, inputs: jax.core.eval_jaxpr(traced.jaxpr, data, *inputs)
                )
                programs[shapes] = program, traced.consts, jax.tree.structure(result)
            program, data, structure = programs[shapes]
            return jax.tree.unflatten(structure, program(data, leaves))

        return run


@fisplug.hookimpl
def register_components(register):
    register("jax", JaxBackend())
