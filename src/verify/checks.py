"""Runs the checks of a PyTorch installation, for Python 3.6+ and PyTorch 1.3+.

The argument is a JSON file that says what to check and what is done already (worker.cpp
writes it). Each check is announced before it starts and after it ends, on a line of JSON behind
MARK, so that oldflame knows which one crashed. After a failure this process ends, since CUDA may be
spoilt, and oldflame starts another for the rest.
"""

import faulthandler
import functools
import importlib.util
import json
import os
import sys
from typing import Any, Callable, Dict, List, Optional, Tuple

# An embedded Python does not put the script's folder on its path.
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from check_outcomes import Facts, NotApplicableError, WrongResultError, free_bytes

MARK = "@oldflame "
OPERATOR_PATIENCE = 180  # seconds; by then the default checks have loaded the libraries

Work = Callable[[], Optional[Facts]]
Place = Tuple[str, str]  # a device as PyTorch names it, and the card's name, if it is one
NOWHERE = ("", "")


class NotRun:
    """Stands in for the work of a check that is only listed."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __call__(self) -> None:
        raise NotApplicableError(self.reason)


class Runner:
    def __init__(self, plan: Dict[str, Any]) -> None:
        self.plan = plan
        self.statuses: Dict[str, str] = plan["done"]
        self.out = sys.stdout  # a package may replace it

    def tell(self, **event: Any) -> None:
        self.out.write("\n" + MARK + json.dumps(event) + "\n")
        self.out.flush()

    def watched(self, work: Work, patience: float) -> Facts:
        """The watchdog is a thread in C, so it ends even a call that never returns to Python."""
        faulthandler.dump_traceback_later(patience, exit=True, file=sys.__stderr__ or 2)
        try:
            return work() or {}
        finally:
            faulthandler.cancel_dump_traceback_later()

    def check(
        self,
        name: str,
        layer: str,
        title: str,
        work: Work,
        place: Place = NOWHERE,
        operator: str = "",
        is_still_sound: Callable[[], bool] = lambda: False,
    ) -> bool:
        """Whether it passed, now or in an earlier process."""
        key = "{} {}".format(place[0], name)
        if key not in self.statuses:
            about = {"id": name, "layer": layer, "title": title, "gpu": place[1]}
            free = free_bytes() if place[1] else None  # for the case of a crash
            listed = isinstance(work, NotRun)
            self.tell(start=key, operator=operator, listed=listed, free=free, **about)
            patience = self.plan["patience"]
            try:
                facts = self.watched(
                    work, min(patience, OPERATOR_PATIENCE) if operator else patience
                )
                outcome = {"status": "passed", **facts}
            except NotApplicableError as reason:
                outcome = {"status": "not-run", "detail": str(reason)}
            except Exception as error:
                text = "{}: {}".format(type(error).__name__, str(error).strip())
                outcome = {
                    "status": "failed",
                    "detail": text[:4000],
                    "wrong": isinstance(error, WrongResultError),
                    "free": free_bytes() if place[1] else None,
                }
            self.tell(end=key, **outcome)
            self.statuses[key] = outcome["status"]
            if (
                outcome["status"] == "failed"
                and not self.watched(lambda: {"sound": is_still_sound()}, patience)["sound"]
            ):
                os._exit(0)
        return self.statuses[key] == "passed"

    def prepare(self, name: str, layer: str, title: str, work: Work) -> bool:
        """A check that every process has to repeat, because the later ones build on it."""
        if self.statuses.get(" " + name) == "passed":
            self.watched(work, self.plan["patience"])
        return self.check(name, layer, title, work)


def is_installed(package: str) -> bool:
    spec = importlib.util.find_spec(package)
    return spec is not None and spec.origin not in (None, "namespace")  # not a leftover folder


def import_torch() -> Facts:
    torch: Any = __import__("torch")
    folder = os.path.dirname(torch.__file__)
    return {"torch": str(torch.__version__), "cuda": torch.version.cuda, "folder": folder}


def applied_switches() -> List[str]:
    return list(getattr(sys.modules.get("_oldflame_hook"), "applied", []))


def check_hook(switches: List[str]) -> None:
    if "_oldflame_hook" not in sys.modules:
        raise RuntimeError(
            "this Python does not run the hook. If there is a file whose name ends in ._pth beside "
            "python.exe, add the line 'import site' to it"
        )
    not_for_this_release = getattr(sys.modules["_oldflame_hook"], "stepped_aside", [])
    missing = [name for name in switches if name not in applied_switches() + not_for_this_release]
    if missing:
        raise RuntimeError("it could not apply " + " and ".join(missing))


def find_places(runner: Runner) -> Tuple[List[Place], str]:
    """Where to run the checks of a device, or else why they cannot be run."""
    import check_layers

    plan = runner.plan
    if plan["on_cpu"]:
        return [("cpu", "")], ""
    why_not = plan["why_not_on_gpu"]
    names: List[str] = []
    start = NotRun(why_not) if why_not else lambda: names.extend(check_layers.start_cuda())
    if not runner.prepare("devices", "driver", "CUDA starts", start):
        return [], why_not
    places = [("cuda:{}".format(index), name) for index, name in enumerate(names)]
    places = [place for place in places if place[1] not in plan["unwanted"]]
    if not places:
        why_not = "CUDA does not show the card that was described"
        runner.tell(why_not_on_gpu=why_not)
    runner.tell(cards=[name for _, name in places])
    places = [place for place in places if place[1] not in plan["given_up"]]
    return places, why_not


def check_device(runner: Runner, place: Place, companions: List[str], why_not: str) -> None:
    import check_adaptations
    import check_layers
    import check_speed

    device = place[0]
    switches = applied_switches()
    adapted = [check for name, check in check_adaptations.CHECKS.items() if name in switches]
    for check in check_layers.CHECKS + (adapted if device != "cpu" else []):
        if check.companion and check.companion not in companions:
            continue
        work: Work = functools.partial(check_layers.compare_with_cpu, check, device, switches)
        if why_not:
            work = NotRun(why_not)
        elif check.layer == "cuDNN" and "cudnn" in switches:
            work = NotRun("the start-up hook switches it off")
        elif check.layer in runner.plan["switched_off"]:
            work = NotRun("it has no code for this card")
        runner.check(check.id, check.layer, check.title, work, place)
    if not why_not:
        keys = [key for key in runner.statuses if key.startswith(device + " ")]
        work = functools.partial(check_speed.measure, device)
        if any(runner.statuses[key] == "failed" for key in keys):
            work = NotRun("another check failed")
        runner.check("speed", "PyTorch", "speed beside the CPU's", work, place)


def sweep(runner: Runner, places: List[Place]) -> None:
    """It comes last, because importing PyTorch's database changes the process for good."""
    import check_database
    import check_list
    import check_operators

    operators = check_list.operators()
    runner.prepare(
        "operator-database",
        "PyTorch",
        "PyTorch's list of its operators can be read",
        lambda: operators.extend(check_database.operators()),
    )
    runner.tell(operators=len(operators) * len(places))
    for place in places:
        for number, operator in enumerate(operators):
            runner.check(
                "operator-{}".format(number),
                "PyTorch",
                "the operator " + operator.name,
                functools.partial(check_operators.compare_with_cpu, operator, place[0]),
                place,
                operator.name,
                functools.partial(check_operators.is_still_sound, place[0]),
            )


def run_checks(runner: Runner) -> None:
    plan = runner.plan
    if not runner.prepare("import", "loading", "PyTorch can be imported", import_torch):
        return
    import check_layers

    if plan["switches"]:
        title = "what the card cannot do is switched off"
        runner.check("hook", "start-up hook", title, lambda: check_hook(plan["switches"]))
    bridge = check_layers.numpy_bridge if is_installed("numpy") else NotRun("it is not installed")
    runner.check("numpy", "NumPy", "arrays pass to and from NumPy", bridge)
    companions = []
    for name in plan["companions"]:
        if name in plan["required_companions"] or is_installed(name):
            work = functools.partial(check_layers.load_companion, name)
            if runner.check(name, name, name + " fits this PyTorch", work):
                companions.append(name)
    runner.check("cpu", "CPU", "a model trains on the CPU", check_layers.train_on_cpu)

    places, why_not = find_places(runner)
    if "cuDNN" in plan["switched_off"]:
        check_layers.torch.backends.cudnn.enabled = False
    for place in places or [NOWHERE]:
        check_device(runner, place, companions, why_not)
    # Where the simplest kernels fail, every operator would.
    places = [place for place in places if runner.statuses[place[0] + " kernels"] == "passed"]
    if plan["thorough"] and places:
        sweep(runner, places)


def main() -> None:
    exec(os.environ.pop("OLDFLAME_PRELUDE", ""), {})  # see byte_code.py
    with open(sys.argv.pop(), encoding="utf-8") as file:
        runner = Runner(json.load(file))
    run_checks(runner)
    runner.tell(finished=True)


if __name__ == "__main__":
    main()
