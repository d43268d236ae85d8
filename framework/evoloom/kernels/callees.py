"""Compiling a function that only kernels call. Each kernel takes in its LLVM code, so it needs no machine code."""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class Callee(Compiler):  # type: ignore[misc]
    """Numba's usual pipeline, with a library that is only ever linked into others."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Linked(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Linked(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """The kernel is optimised as a whole. Doing so at each level of calls too would take half as long again."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
        code = self._get_module_for_linking()  # which Numba keeps for the callers
        # Numba sets a variable to each function's environment, which `print` reads, so only these are assembled.
        variables = (str(item) for item in code.global_variables if item.linkage == binding.Linkage.common)
        self._final_module = binding.parse_assembly("\n".join(variables))
        self._final_module.triple, self._final_module.data_layout = code.triple, code.data_layout
        super()._finalize_final_module()
