"""Each further family beside its counterpart in highFIS, on the same epochs, batches and rules."""

from functools import partial

from fisplug import TSKClassifier
from tests.benchmarks.workloads import SRBCT, WDBC, WINE, against, seconds, show

CLUSTERS = {"n_mfs": 30, "rule_base": "coco"}
GRID = {"n_mfs": 3, "mf_init": "grid", "rule_base": "coco"}
# The class in highFIS with its settings, the epochs, and the batch size or its share of the rows.
PLAIN = {
    "tsk": ("TSK", CLUSTERS, 50, 60),
    "htsk": ("HTSK", CLUSTERS, 50, 60),
    "logtsk": ("LogTSK", CLUSTERS, 50, 60),
    "hdfis-prod": ("HDFISProd", GRID, 100, 64),
    "hdfis-min": ("HDFISMin", GRID, 100, 64),
    "dombi": ("DombiTSK", GRID, 50, 0.1),
    "admtsk": ("ADMTSK", GRID, 50, 0.1),
    "adptsk": ("ADPTSK", GRID, 200, None),
    "aletsk": ("DGALETSK", GRID | {"gates": False, "dg_epochs": 0}, 50, 0.1),
    "mhtsk": ("MHTSK", {}, 20, 64),
}
FSRE = {"use_en_frb": True, "fs_n_mfs": 10, "re_n_mfs": 5, "consequent_batch_norm": False}
GATED = {
    "fsre-adatsk": ("FSREADATSK", FSRE, 200, None),
    "dg-tsk": ("DGTSK", {"zeta_lambda": [0.5], "zeta_theta": [0.01]}, 300, None),
    "dg-aletsk": ("DGALETSK", {"pfrb_max_rules": 100}, 10, 0.1),
}
EPOCHS = {
    "FSREADATSK": ["fs_epochs", "re_epochs", "finetune_epochs"],
    **{name: ["dg_epochs", "finetune_epochs"] for name in ("DGTSK", "DGALETSK")},
}


def timed(preset, workload):
    import highfis  # GPL, and only ever called

    name, settings, epochs, batch = (PLAIN | GATED)[preset]
    if workload is SRBCT:
        epochs = min(epochs, 30)
    batch = round(batch * workload.shape[0]) if isinstance(batch, float) else batch
    settings = dict.fromkeys(EPOCHS.get(name, ["epochs"]), epochs) | settings
    theirs = getattr(highfis, f"{name}Classifier")(
        **settings, batch_size=batch, patience=None, eval_metrics_every=0, random_state=0
    )
    ours = TSKClassifier(
        preset, epochs=epochs, batch_size=batch or "full", early_stopping=False, random_state=0
    )
    data = workload.data()
    times = seconds(
        partial(theirs.fit, *data), partial(ours.fit, *data), repeats=3 if workload is WINE else 1
    )
    return f"{times[0]:.3g} / {against(*times)}"


def families():
    """Seconds for highFIS / fisplug on NumPy, in float32. Target: 5x."""
    TSKClassifier("tsk", epochs=1).fit(*WINE.data())  # loads k-means
    rows = [[p, *(timed(p, w) for w in (WINE, WDBC, SRBCT))] for p in PLAIN]
    # On SRBCT, highFIS's gated models take minutes, or more memory than there is.
    rows += [[p, *(timed(p, w) for w in (WINE, WDBC))] for p in GATED]
    show(["preset", *(w.label for w in (WINE, WDBC, SRBCT))], rows)
