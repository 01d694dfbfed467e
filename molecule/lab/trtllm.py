"""The stand-in for TensorRT-LLM's image: a directory, which is what the pyxis stand-in takes."""

from __future__ import annotations

import os
import shutil

from .layout import BUILT

IMAGE = BUILT / "trtllm"
PROGRAMS = ("trtllm-serve", "trtllm-llmapi-launch", "nsys", "numactl", "lm_eval", "pip")
FILES = {
    "etc/environment": "PATH=/tools:/usr/bin\nPYTHONPATH=/python:/opt\nUCX_TLS=tcp\nTLLM_LOG_LEVEL=from-the-image\n",
    # The node's Python, and what the stand-ins know of its GPUs.
    "etc/fstab": "".join(
        f"{path} {path} none x-create=dir,rbind\n"
        for path in ("/usr", "/opt/standins", "/opt/standins-built", "/etc/lab", "/run/standins", "/proc")
    ),
    "tmp/.keep": "",
    "python/tensorrt_llm/serve/scripts/benchmark_serving.py": (
        "import sys\nfrom standins.programs.benchmark_serving import main\nsys.exit(main(sys.argv[1:]))\n"
    ),
}


def build() -> bool:
    if IMAGE.exists() and IMAGE.stat().st_mtime > os.stat(__file__).st_mtime:
        return False
    shutil.rmtree(IMAGE, ignore_errors=True)
    os.umask(0o022)
    for name, text in FILES.items():
        (IMAGE / name).parent.mkdir(parents=True, exist_ok=True)
        (IMAGE / name).write_text(text)
    (IMAGE / "tools").mkdir()
    links = {f"tools/{name}": "/opt/standins/run" for name in PROGRAMS}
    for link, target in {**links, **{name: f"usr/{name}" for name in ("bin", "lib", "lib64")}}.items():
        (IMAGE / link).symlink_to(target)
    return True
