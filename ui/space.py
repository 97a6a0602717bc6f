"""`convqa space`: a folder that is a whole Hugging Face Space."""

import shutil
from importlib.metadata import requires, version
from pathlib import Path

import convqa
from convqa.models.checkpoint import SHIPPED
from convqa.models.hub import MODELS

PYTHON, ZERO_GPU_PYTHON = "3.14", "3.12.12"  # ZeroGPU has no newer one
APP = '''"""Starts the page. This is also the entry point of the Hugging Face Space."""

{imports}from convqa import Bot
from ui.server import serve

{gpu}if __name__ == "__main__":
    serve(Bot.load())
'''
GPU_FUNCTION = '''
@spaces.GPU
def gpu() -> None:
    """ZeroGPU starts only a Space that has such a function. convqa itself runs on the CPU."""


'''


def front_matter(gradio: str, python: str = PYTHON) -> str:
    preloads = "".join(f"  - {m.repo} {','.join(m.files)} {m.revision}\n" for m in MODELS)
    return (
        f"---\ntitle: convqa\nemoji: 🚌\nsdk: gradio\nsdk_version: {gradio}\napp_file: app.py\n"
        f'python_version: "{python}"\nshort_description: Photo questions that ask which one you mean\n'
        f"preload_from_hub:\n{preloads}---\n"
    )


def write_space(folder: Path, zero_gpu: bool) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise convqa.InputError(f"{folder} is not an empty folder. Name a new one.")
    sources = {
        "convqa": Path(convqa.__file__).parent,
        "ui": Path(__file__).parent,
        "checkpoints": SHIPPED,
    }
    for name, source in sources.items():
        shutil.copytree(
            source, folder / name, ignore=shutil.ignore_patterns("__pycache__", "checkpoints")
        )
    needs = [line for line in requires("convqa") or [] if "extra ==" not in line]
    header = front_matter(version("gradio"), ZERO_GPU_PYTHON if zero_gpu else PYTHON)
    files = {
        "README.md": f"{header}\n# convqa\n\n{convqa.__doc__}\n",
        "requirements.txt": "\n".join([*needs, *["spaces"] * zero_gpu]) + "\n",
        "app.py": APP.format(imports="import spaces\n\n" * zero_gpu, gpu=GPU_FUNCTION * zero_gpu),
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
