"""numba's compiler, without the work that our kernels have no use for. It more than halves a first run.

numba optimises each function and makes machine code of it, and then does both again inside every caller. Here a
step stays LLVM code until a kernel that Python can call takes it in.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler, typed_passes, untyped_passes

# For what no kernel has: `with`, closures, `raise`, literal arguments, arithmetic on whole arrays.
_IDLE_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
)


class _Library(codegen.JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        """Most of our loops are short. Unrolled, with a second loop for the remainder, they only mispredict more."""
        hint = module.add_metadata([module.add_metadata(["llvm.loop.unroll.runtime.disable"])])
        hint.operands = (hint, *hint.operands)
        for function in module.functions:
            for block in function.blocks:
                if block.terminator.opname == "br":
                    block.terminator.set_metadata("llvm.loop", hint)
        super().add_ir_module(module)


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Without numba's first round, which is for reference counts."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)
        # Each kernel keeps its own copy of a step. The copies round differently, and if they were shared by name, a
        # result would depend on which kernel was loaded first.
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"


class _StepLibrary(_Library):
    @property
    def codegen(self) -> Any:
        """With no machine code, there is nowhere to put the Python objects that a function could refer to."""
        return SimpleNamespace(set_env=lambda name, objects: None) if self._finalized else self._codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CompactLibrary(_StepLibrary):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("optsize")
        super().add_ir_module(module)


class LeanCompiler(compiler.CompilerBase):
    step_library = _StepLibrary

    def define_pipelines(self) -> list[Any]:
        state = self.state
        library = self.step_library if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = library(state.targetctx.codegen(), "varimp")
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


class CompactCompiler(LeanCompiler):
    """Its steps are neither unrolled nor vectorised."""

    step_library = _CompactLibrary
