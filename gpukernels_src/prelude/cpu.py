"""The vocabulary of CPU kernels.

A kernel is a function that receives a KernelBuilder and emits the work of one group. It takes the
arguments, defines and counted work of the portable kernel with the same name, at GROUP_SIZE 1.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

I32, I64, POINTER = ir.IntType(32), ir.IntType(64), ir.PointerType()
ENTRY = ir.FunctionType(ir.VoidType(), [POINTER, I64, I64])
SCALARS = {"float": ir.FloatType(), "double": ir.DoubleType(), "uint": I32}
_MANGLED = {"float": "f32", "double": "f64", "half": "f16"}


class KernelBuilder(ir.IRBuilder):
    def __init__(self, function: Any, defines: Mapping[str, Any]) -> None:
        super().__init__(function.append_basic_block("entry"))
        self.defines = defines
        self.group: Any = None

    def arguments(self, *types: Any) -> list[Any]:
        """The launch's arguments, which arrive in slots of 8 bytes."""
        slots = self.function.args[0]
        return [self.load(self.at(slots, I64, I64(i)), typ=kind) for i, kind in enumerate(types)]

    def at(self, pointer: Any, kind: Any, index: Any) -> Any:
        return self.gep(pointer, [index], source_etype=kind)

    def read(self, pointer: Any, kind: Any, index: Any) -> Any:
        return self.load(self.at(pointer, kind, index), typ=kind)

    def write(self, pointer: Any, index: Any, value: Any, streaming: bool = False) -> None:
        """A streaming store bypasses the caches, and so does not read the line first."""
        store = self.store(value, self.at(pointer, value.type, index))
        if streaming:
            store.set_metadata("nontemporal", self.module.add_metadata([I32(1)]))

    def variable(self, initial: Any) -> Any:
        """A slot for `load` and `store`, which the optimiser turns into a register."""
        with self.goto_entry_block():
            slot = self.alloca(initial.type)
        self.store(initial, slot)
        return slot

    @contextmanager
    def loop(self, start: Any, stop: Any) -> Iterator[Any]:
        counter = self.variable(start)
        test, body, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        index = self.load(counter)
        self.cbranch(self.icmp_unsigned("<", index, stop), body, after)
        self.position_at_end(body)
        yield index
        self.store(self.add(index, index.type(1)), counter)
        self.branch(test)
        self.position_at_end(after)

    @contextmanager
    def claim(self, counter: Any, stop: Any) -> Iterator[Any]:
        """A loop over the indices that this thread takes from a counter shared with others."""
        test, body, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        index = self.atomic_rmw("add", counter, I64(1), "monotonic")
        self.cbranch(self.icmp_unsigned("<", index, stop), body, after)
        self.position_at_end(body)
        yield index
        self.branch(test)
        self.position_at_end(after)

    def assembly(self, text: str, constraints: str, result: Any, *operands: Any) -> Any:
        """Instructions that the optimiser neither moves nor drops."""
        signature = ir.FunctionType(result, [operand.type for operand in operands])
        return self.asm(signature, text, constraints, operands, True)

    def splat(self, value: Any, lanes: int) -> Any:
        empty = ir.VectorType(value.type, lanes)(ir.Undefined)
        first = self.insert_element(empty, value, I32(0))
        return self.shuffle_vector(first, empty, ir.VectorType(I32, lanes)(None))

    def intrinsic(self, name: str, result: Any, *operands: Any) -> Any:
        """Call an LLVM intrinsic that is overloaded on its first operand, a vector."""
        kind = operands[0].type
        name = f"llvm.{name}.v{kind.count}{_MANGLED.get(str(kind.element), kind.element)}"
        if name not in self.module.globals:
            signature = ir.FunctionType(result, [operand.type for operand in operands])
            ir.Function(self.module, signature, name)
        return self.call(self.module.globals[name], operands)


def build_kernel(body: Callable[[KernelBuilder], None], defines: Mapping[str, Any]) -> Any:
    """A module with `void kernel(argument slots, first group, last group)`.

    With the define SHARE_GROUPS, `first group` is the address of a counter that hands them out.
    """
    module = ir.Module()
    function = ir.Function(module, ENTRY, "kernel")
    function.args[0].add_attribute("noalias")
    builder = KernelBuilder(function, defines)
    _, first, last = function.args
    if defines.get("SHARE_GROUPS"):
        groups = builder.claim(builder.inttoptr(first, POINTER), last)
    else:
        groups = builder.loop(first, last)
    with groups as builder.group:
        body(builder)
    # Streaming stores are weakly ordered.
    builder.fence("seq_cst")
    builder.ret_void()
    return module
