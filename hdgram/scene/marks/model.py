"""`model`: an embedding as a wireframe in the data's own space."""

import numpy as np

from hdgram.data.names import ROW
from hdgram.engine.chain import Chain, OtherSpec
from hdgram.engine.method_step import MethodName
from hdgram.engine.runner import Run
from hdgram.errors import Finding, HdgramError
from hdgram.methods.arrays import Array, dense
from hdgram.records.kinds import Either, Whole
from hdgram.records.record import option
from hdgram.records.registry import register
from hdgram.scene.context import MarkContext
from hdgram.scene.marks.mark import Mark
from hdgram.scene.model import Layer, Rows
from hdgram.steps.reduce import Reduce


@register
class Model(Mark):
    verb = "model"
    reads_features = True
    embedding: Chain | str = option(Either(MethodName("reduce"), OtherSpec()), compares=True)
    bins: int | None = option(Whole(2, 200), default=None, compares=True)

    def layers(self, ctx: MarkContext) -> list[Layer]:
        from hdgram.methods.tours.hexmesh import HexMesh

        panel, run = ctx.panel, self._run(ctx)
        theirs, y = run.table.select([ROW]).to_series().to_numpy(), dense(run.table.matrix())
        x = dense(panel.table.matrix())
        _, rows, matches = np.intersect1d(panel.ids[ctx.members], theirs, return_indices=True)
        rows, y = ctx.members[rows], y[matches]
        usable = np.isfinite(y).all(axis=1) & np.isfinite(x[rows]).all(axis=1)
        x, at, y = x[rows[usable]], ctx.everything.at[rows[usable]], y[usable]
        if y.shape[1] != 2 or len(y) < 3:
            raise HdgramError(
                "model() takes a 2-D embedding of this chart's rows, such as spec.reduce('tsne')."
            )
        reduce = next(
            (stage.step for stage in reversed(run.stages) if isinstance(stage.step, Reduce)), None
        )
        name = reduce.label if reduce else "embedding"
        if reduce and not run.table.space.warped:
            (start, end), error, name = _plane(y, at), _residual(y, x), f"{name} plane"
        else:
            mesh = HexMesh.of(y, self.bins or int(np.clip(1.8 * len(y) ** (1 / 3), 5, 30)))
            if x.shape == y.shape and ctx.shows_features and np.allclose(x, y):
                return [_hexagons(ctx, mesh.hexagons(y))]
            (start, end), error = mesh.lifted(at)[mesh.edges.T], mesh.error(x)
            name = f"{name} mesh of {len(mesh.centres)} bins"
        ctx.notes.append(
            Finding(f"the wireframe is the {name} (root mean square error {error:.3g})")
        )
        return [Layer("segment", Rows(start, end), panel.theme.ink, 0.75, 1)]

    def _run(self, ctx: MarkContext) -> Run:
        run, given = ctx.panel.run, self.embedding
        if isinstance(given, str):
            return run.then(Reduce(method=given))
        variants = given.variants(steps_only=True)
        other = given.run(variants[0], given.claims() | run.context.claimed)
        is_of_same_rows = run.table.origin is other.table.origin or (
            run.table.input_rows
            and other.table.input_rows
            and run.profile.data.has_rows_of(other.table.origin)
        )
        if len(variants) > 1 or not is_of_same_rows:
            raise HdgramError(
                "model() takes one embedding of this chart's own rows. "
                "Branch it from the same spec."
            )
        return other


def _hexagons(ctx: MarkContext, corners: Array) -> Layer:
    """On the embedding itself, the bins that the mesh is made of."""
    rows = Rows(corners.reshape(-1, 2), path=np.arange(len(corners)).repeat(6))
    return Layer("polygon", rows, ctx.panel.theme.quiet, 0, 0.6, reaches=True)


def _with_ones(y: Array) -> Array:
    return np.column_stack([y, np.ones(len(y))])


def _plane(y: Array, at: Array) -> tuple[Array, Array]:
    """A grid over the scores, where the best linear map from scores puts it."""
    u, v = np.linspace(y.min(axis=0), y.max(axis=0), 7).T
    grid = np.stack(np.meshgrid(u, v), axis=-1)
    ends = np.vstack([grid[0], grid[:, 0]]), np.vstack([grid[-1], grid[:, -1]])
    weights = np.linalg.lstsq(_with_ones(y), at)[0]
    return _with_ones(ends[0]) @ weights, _with_ones(ends[1]) @ weights


def _residual(y: Array, x: Array) -> float:
    fitted = _with_ones(y) @ np.linalg.lstsq(_with_ones(y), x)[0]
    return float(np.sqrt(np.square(x - fitted).sum(axis=1).mean()))
