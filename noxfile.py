"""Run `nox` for every check, or `nox --list` for the sessions."""

import os
import shutil
from itertools import chain

import nox

nox.options.default_venv_backend = "venv"
nox.options.reuse_existing_virtualenvs = True

PROJECT = nox.project.load_toml("pyproject.toml")
TEST_TOOLS = nox.project.dependency_groups(PROJECT, "test")
PYTEST = [tool for tool in TEST_TOOLS if tool.startswith("pytest")]
# Pinned so that checks and benchmarks are repeatable. Set FISPLUG_TORCH to try another release.
TORCH = os.environ.get("FISPLUG_TORCH", "torch==2.13.0")
JAX_EXAMPLE = "./docs/examples/fisplug-jax"


def install(session, *packages, tools=TEST_TOOLS):
    # Compiling every module of these packages takes longer than the tests that use them.
    session.install("--no-compile", *packages, *tools, "--editable", ".")


def pytest(session, *arguments):
    session.run("pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments, *session.posargs)


@nox.session
def lint(session):
    """Check the style of all code, and the direction of imports."""
    session.install("ruff==0.17.8", "import-linter>=2.5")
    session.install("--no-deps", "--editable", ".")
    session.run("lint-imports", "--no-cache")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session
def types(session):
    """Check the source's type annotations."""
    install(session, "mypy==2.5.0", "types-tabulate", "types-tqdm", tools=[])
    session.run("mypy")


@nox.session
def numpy(session):
    """Test on NumPy, with torch not installed."""
    install(session)
    session.run("python", "-c", "import importlib.util as u; assert not u.find_spec('torch')")
    pytest(session, "--backend=numpy")


@nox.session
def torch(session):
    """Test on torch, on the CPU, and on the second device of array-api-strict."""
    install(session, TORCH, "array-api-strict")
    pytest(session, "--backend=torch", "--backend=strict")


@nox.session
def jax(session):
    """Test the example backend, as the separate package that it is."""
    install(session, JAX_EXAMPLE, tools=PYTEST)
    pytest(session, f"{JAX_EXAMPLE}/tests")


@nox.session
def plugin(session):
    """Test a new plugin in a clean environment."""
    install(session, tools=PYTEST)
    session.run("pytest", "tests/test_installs.py", "-m", "not slow", *session.posargs)


@nox.session
def docs(session):
    """Build the manual into docs/_build, with warnings as errors."""
    install(session, "furo", "matplotlib", "myst-parser", "sphinx", tools=[])
    session.run(
        "sphinx-build", "--fail-on-warning", "--fresh-env", "--quiet", "docs", "docs/_build"
    )


@nox.session
def cuda(session):
    """Test on CUDA, where there is a GPU."""
    if not shutil.which("nvidia-smi"):
        session.skip("there is no NVIDIA GPU")
    install(session, TORCH)
    pytest(session, "--backend=cuda")


@nox.session(default=False)
def slow(session):
    """Test the published protocols, torch.compile, and every sweep for every preset and backend."""
    install(session, TORCH, "array-api-strict")
    pytest(session, "-m", "slow and not installs")


@nox.session(default=False)
def installs(session):
    """Test the wheel, the sdist, a git URL and the README's commands, from the last commit."""
    install(session, "build", tools=PYTEST)
    patience = "--override-ini=faulthandler_timeout=1800"  # one test runs all the other checks
    session.run("pytest", "tests/test_installs.py", "-m", "slow", patience, *session.posargs)


@nox.session(default=False)
def lowest(session):
    """Test on NumPy with the lowest versions that pyproject.toml allows."""
    extras = [
        PROJECT["project"]["optional-dependencies"][name] for name in ("dask", "onnx", "plot")
    ]
    wanted = chain(PROJECT["project"]["dependencies"], *extras)
    install(session, *(requirement.replace(">=", "==") for requirement in wanted))
    pytest(session, "--backend=numpy")


@nox.session(default=False, python=os.environ.get("FISPLUG_PYTHON", "3.13"))
def newest(session):
    """Test on NumPy with a newer Python, and the newest libraries for it."""
    install(session)
    pytest(session, "--backend=numpy")


@nox.session(default=False)
def benchmarks(session):
    """Time fisplug beside highFIS, which is GPL and installed for this alone."""
    install(session, TORCH, JAX_EXAMPLE, "highfis==0.36.0")
    session.run("python", "-m", "tests.benchmarks", *session.posargs)
