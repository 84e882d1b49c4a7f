"""The one way to compile a kernel. Only this module and `lean_compiler` use numba's private parts.

numba's own cache serves stale code when a callee in another file changes, fails where neither the package nor
home is writable, and raises on a truncated file. Here a kernel is cached in a private folder named by a hash of
its module and of every module of ours that it imports, and a cache that cannot be used is compiled around.
"""

import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import caching, cgutils, codegen, event
from numba.core.runtime import rtsys

from varimp_tui.core.lean_compiler import CompactCompiler, LeanCompiler
from varimp_tui.core.paths import PACKAGE, cache_folder

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from varimp_tui\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_troubles: list[str] = []


def _compiler(*fastmath: str, pipeline: type = LeanCompiler, **options: Any) -> Callable[[Kernel], Kernel]:
    """Compiles on first call, without the GIL and with NumPy's arithmetic errors.

    The `fastmath` flags are named, since all of them together assume that there is no NaN and make `isnan` false.
    No kernel allocates, so numba's reference counts, which cost more than a short loop, are switched off.
    """
    options |= {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

    def compiled(plain: Any) -> Any:
        dispatcher = numba.njit(fastmath=set(fastmath), pipeline_class=pipeline, **options)(plain)
        if not numba.config.DISABLE_JIT:
            template = dispatcher.get_call_template
            dispatcher.get_call_template = lambda given, named: template(tuple(map(_widened, given)), named)
        if cache_root() and "no_cpython_wrapper" not in options:
            dispatcher._cache = _KernelCache(plain)
        return dispatcher

    return compiled


def _widened(given: Any) -> Any:
    """numba would compile a callee again for every constant, and every width of integer, that it is called with."""
    plain = types.unliteral(given)
    return types.int64 if isinstance(plain, types.Integer) and plain.signed else plain


# Python calls a kernel. Only kernels may call a step, which has no wrapper to spend compile time on.
kernel = _compiler()
step = _compiler(no_cpython_wrapper=True, forceinline=True)
# One that is large, and seldom called.
whole_step = _compiler(no_cpython_wrapper=True)
# Its sums may be taken in any order, and therefore in vector lanes.
summing_step = _compiler("reassoc", no_cpython_wrapper=True, forceinline=True)
# The same with multiplications and additions fused, which is faster but rounds differently from CPU to CPU.
fused_kernel = _compiler("contract")
fused_step = _compiler("contract", no_cpython_wrapper=True)
fused_summing_step = _compiler("contract", "reassoc", "nsz", no_cpython_wrapper=True)
# One whose loops are short, such as those over a formula's nodes.
compact_step = _compiler("contract", pipeline=CompactCompiler, no_cpython_wrapper=True)
# A local variable in an intrinsic's LLVM code.
llvm_variable = cgutils.alloca_once_value


def llvm_intrinsic(signature: Any, emit: Callable[..., Any]) -> Any:
    """What `intrinsic` expects. `emit` gets LLVM's builder, then the arguments, with each array as its address."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *arguments)
        return context.get_dummy_value() if signature.return_type == types.void else result

    return signature, generate


def llvm_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@contextmanager
def on_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` whenever one of our kernels has to be compiled rather than loaded."""

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func.__module__.startswith("varimp_tui."):
                announce()

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def cache_trouble() -> str:
    """Why what this process has compiled will not be there for the next; empty if it will."""
    return _troubles[0] if _troubles else "no private folder can be written" * (cache_root() is None)


@cache
def cache_root() -> Path | None:
    """A folder that only this user can write to, since what is loaded from it is executed."""
    if numba.config.DISABLE_JIT:
        return None
    own, chosen = f"varimp-kernels-{os.getuid()}", os.environ.get("NUMBA_CACHE_DIR")
    for root in (Path(chosen, own) if chosen else cache_folder() / "kernels", Path(tempfile.gettempdir(), own)):
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            found = root.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022:
                # A quota that is used up shows only in writing.
                with tempfile.TemporaryFile(dir=root, buffering=0) as probe:
                    probe.write(bytes(4096))
                return root.absolute()
    return None


@cache
def _imported_by(source: Path) -> list[Path]:
    found = []
    for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        place = PACKAGE.joinpath(*module.split("."))
        found += [place.with_suffix(".py"), *(place / f"{name}.py" for name in re.findall(r"\w+", names))]
    return [path for path in found if path.is_file()]


@cache
def _fingerprint(source: Path) -> str:
    sources = [source]
    for known in sources:
        sources += [path for path in dict.fromkeys(_imported_by(known)) if path not in sources]
    # Hosts that share a home and compile at once would otherwise overwrite each other's machine code.
    digest = hashlib.sha256(f"{numba.__version__} {codegen.get_host_cpu_features()}".encode())
    for path in sources:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _Locator(caching._CacheLocator):
    def __init__(self, function: Any, source: str) -> None:
        self._line = function.__code__.co_firstlineno
        self._source = Path(source)

    def get_cache_path(self) -> str:
        return f"{cache_root()}/{self._source.stem}-{_fingerprint(self._source)}"

    def get_source_stamp(self) -> str:
        return _fingerprint(self._source)

    def get_disambiguator(self) -> str:
        return str(self._line)

    @classmethod
    def from_function(cls, function: Any, source: str) -> "_Locator":
        return cls(function, source)


class _Implementation(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)

    def rebuild(self, context: Any, payload: Any) -> Any:
        """numba would parse the kernel's LLVM code, to learn its names. That waits until a caller is compiled."""
        (name, kind, (machine_code, llvm_code)), described, *rest = payload
        context.codegen()._engine._defined_symbols |= {described.llvm_func_name, described.llvm_cpython_wrapper_name}
        nothing = binding.parse_assembly("").as_bitcode()
        rebuilt = super().rebuild(context, ((name, kind, (machine_code, nothing)), described, *rest))
        rebuilt.library._get_module_for_linking = cache(lambda: binding.parse_bitcode(llvm_code))
        return rebuilt


class _Files(caching.IndexDataCacheFile):
    """Each named by what it holds. numba numbers them in an index, where two processes can take the same number."""

    def load(self, key: Any) -> Any:
        return self._load_data(self._name(key))

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)

    def _name(self, key: Any) -> str:
        return f"{self._index_name.removesuffix('.nbi')}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


class _KernelCache(caching.FunctionCache):
    _impl_class = _Implementation

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # A file may be missing, and a damaged one can raise anything. The cure is always to compile.
        with suppress(Exception):
            # numba would first import all that its compiler knows, which takes half a second. Compiled code needs
            # only the runtime, as long as no kernel hashes text.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            self._save_overload(signature, compiled)
        except OSError as error:  # The kernel still runs.
            _troubles.append(f"{cache_root()}: {error.strerror}")
