"""Attention in blocks of whole rows, so that softmax needs no second pass. For PyTorch 2.0+.

Tensors are (batch, heads, length, width), and several heads of queries may share one of keys.
"""

import hashlib
import math
from typing import Any, Iterator, NamedTuple, Optional, Tuple

import _oldflame_kernels as kernels
from _oldflame_kernels import Tensor, torch

# Query i sees the keys from i + band[0] to i + band[1]. None leaves that side open.
Band = Tuple[Optional[int], Optional[int]]


class Plan(NamedTuple):
    scale: float
    band: Band
    dropout: float
    seed: int


def part_of(mask: Tensor, *where: slice) -> Tensor:
    return mask[tuple(span if size > 1 else slice(None) for span, size in zip(where, mask.shape))]


def new_seed(like: Tensor) -> int:
    """From the device's own generator, which moves on, so seeding and checkpointing still hold."""
    state = torch.cuda.get_rng_state(like.device) if like.is_cuda else torch.get_rng_state()
    like.new_empty(1, dtype=torch.float32).uniform_()
    return int.from_bytes(hashlib.sha256(bytes(state.tolist())).digest()[:7], "little")


class Tiles:
    def __init__(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor, plan: Plan) -> None:
        self.q, self.k, self.v, self.mask, self.plan = q, k, v, mask, plan
        self.group, self.kind = q.shape[1] // k.shape[1], kernels.wide_type(q)
        length, width = k.shape[2], k.shape[3] + v.shape[3]

        def cost(samples: int, heads: int, rows: int) -> int:
            blocks = self.group * rows * (4 * length + 2 * width)
            # One head's keys are needed however few the rows, so they cut only heads.
            return int(4 * (samples * heads * blocks + (samples * heads - 1) * 2 * length * width))

        sizes = [len(q), k.shape[1], q.shape[2]]
        if plan.dropout:  # each pass has to draw the same numbers for the same blocks
            self.piece = kernels.cut_to(kernels.MOST_ROOM // 2, sizes, cost, in_order=3)
            self.random = torch.Generator(q.device).manual_seed(plan.seed)
        else:
            self.piece = kernels.cut(sizes, cost, q.device, in_order=3)

    def heads(self) -> Iterator[Tuple[slice, slice, slice]]:
        """Samples, heads of keys, and the heads of queries that share those."""
        for n, shared in kernels.pieces(self.k.shape[:2], self.piece[:2]):
            yield n, shared, slice(shared.start * self.group, shared.stop * self.group)

    def blocks(self) -> Iterator[Tuple[slice, slice]]:
        """Queries, and the keys that any of them sees. Later ones see more, so they go first, and
        the allocator can use their memory again."""
        low, high = self.plan.band
        for i in reversed(kernels.spans(self.q.shape[2], self.piece[2])):
            first = 0 if low is None else max(0, i.start + low)
            end = self.k.shape[2] if high is None else min(self.k.shape[2], i.stop + high)
            if first < end:
                yield i, slice(first, end)

    def fold(self, block: Tensor) -> Tensor:
        """Heads that share a key become rows of one matrix, so no key is repeated."""
        return block.to(self.kind).reshape(
            len(block), -1, self.group * block.shape[2], block.shape[3]
        )

    def unfold(self, block: Tensor) -> Tensor:
        return block.view(len(block), block.shape[1] * self.group, -1, block.shape[3])

    def weights(self, queries: Tensor, keys: Tensor, *where: slice) -> Tuple[Tensor, Tensor]:
        """Also which rows see no key, if any can. Those give zeros, as from PyTorch 2.5."""
        i, j = where[2:]
        scores = self.unfold(queries @ keys[:, :, j].mT)
        if self.mask is not None:
            mask = part_of(self.mask, *where)
            if mask.dtype is torch.bool:
                scores.masked_fill_(~mask, -math.inf)
            else:
                scores.add_(mask)
        low, high = self.plan.band
        if low is not None or high is not None:
            row = torch.arange(i.start, i.stop, device=scores.device)[:, None]
            column = torch.arange(j.start, j.stop, device=scores.device)
            if low is not None:
                scores.masked_fill_(column < row + low, -math.inf)
            if high is not None:
                edge = max(0, i.start + high - j.start)  # every row sees the keys before it
                scores[..., edge:].masked_fill_(column[edge:] > row + high, -math.inf)
        blind = None
        if self.mask is not None or low is not None or (high or 0) < 0:
            blind = scores.detach().amax(-1, keepdim=True) == -math.inf
            scores[..., :1].masked_fill_(blind, 0)  # which keeps NaN out of their softmax
        return self.fold(scores.softmax(-1)), blind

    def kept(self, weights: Tensor) -> Tensor:
        chance = 1 - self.plan.dropout
        draws = torch.empty_like(weights).bernoulli_(chance, generator=self.random)
        return draws.div_(chance) if chance else draws

    def forward(self) -> Tensor:
        out = self.q.new_zeros(*self.q.shape[:3], self.v.shape[3])
        for n, shared, h in self.heads():
            keys, values = (t[n, shared].to(self.kind).contiguous() for t in (self.k, self.v))
            for i, j in self.blocks():
                queries = self.fold(self.q[n, h, i]) * self.plan.scale
                weights, blind = self.weights(queries, keys, n, h, i, j)
                if self.plan.dropout:
                    weights = weights * self.kept(weights)
                block = self.unfold(weights @ values[:, :, j])
                out[n, h, i] = block if blind is None else block.masked_fill(blind, 0)
                del weights
        return out

    def backward(self, grad: Tensor, has_learnt_mask: bool) -> Tuple[Tensor, ...]:
        dq, dk, dv = (t.new_zeros(t.shape) for t in (self.q, self.k, self.v))
        dmask = torch.zeros_like(self.mask, dtype=self.kind) if has_learnt_mask else None
        for n, shared, h in self.heads():
            keys, values = (t[n, shared].to(self.kind).contiguous() for t in (self.k, self.v))
            dkeys, dvalues = torch.zeros_like(keys), torch.zeros_like(values)
            for i, j in self.blocks():
                queries = self.fold(self.q[n, h, i]) * self.plan.scale
                weights, blind = self.weights(queries, keys, n, h, i, j)
                dout = grad[n, h, i]
                dout = self.fold(dout if blind is None else dout.masked_fill(blind, 0))
                slope, used = dout @ values[:, :, j].mT, weights
                if self.plan.dropout:
                    used = self.kept(weights)
                    slope *= used
                    used *= weights
                add_product(dvalues[:, :, j], used.mT, dout)
                slope = torch._softmax_backward_data(slope, weights, -1, self.kind)
                dq[n, h, i] = self.unfold(slope @ keys[:, :, j]) * self.plan.scale
                add_product(dkeys[:, :, j], slope.mT, queries)
                if dmask is not None:
                    target = part_of(dmask, n, h, i, j)
                    target += self.unfold(slope).sum_to_size(target.shape)
                del weights, slope, used
            dk[n, shared], dv[n, shared] = dkeys, dvalues
        return dq, dk, dv, None if dmask is None else dmask.to(self.mask.dtype)


def add_product(total: Tensor, a: Tensor, b: Tensor) -> None:
    total.view(-1, *total.shape[2:]).baddbmm_(a.flatten(0, 1), b.flatten(0, 1))


class TiledAttention(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, q: Tensor, k: Tensor, v: Tensor, mask: Tensor, plan: Plan) -> Tensor:
        context.save_for_backward(q, k, v, mask)
        context.plan = plan
        with kernels.without_autocast():
            return Tiles(q, k, v, mask, plan).forward()

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Tuple[Tensor, ...]:
        q, k, v, mask = operands = context.saved_tensors
        needed = context.needs_input_grad
        with kernels.without_autocast():
            if not torch.is_grad_enabled():
                return (*Tiles(q, k, v, mask, context.plan).backward(grad, needed[3]), None)
            # For second derivatives autograd keeps every block. The views tell q from an equal k.
            q, k, v, mask = views = [None if t is None else t.view_as(t) for t in operands]
            out = Tiles(q, k, v, mask, context.plan).forward()
            wanted = [view for view, is_needed in zip(views, needed) if is_needed]
            found = iter(torch.autograd.grad(out, wanted, grad, create_graph=True))
            return tuple(next(found) if is_needed else None for is_needed in needed)


def attend(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, dropout: float, band: Band, scale: float
) -> Tensor:
    plan = Plan(scale, band, dropout, new_seed(q) if dropout else 0)
    return TiledAttention.apply(q, k, v, mask, plan)
