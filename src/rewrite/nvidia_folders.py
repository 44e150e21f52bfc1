def _add_nvidia_folders() -> None:
    """Added by oldflame: NVIDIA's libraries are in its own packages, beside this one."""
    import glob
    import os

    site = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    for folder in glob.glob(os.path.join(glob.escape(site), "nvidia", "*", "bin")):
        # cuDNN and NVRTC look for their other parts on PATH.
        os.environ["PATH"] = folder + os.pathsep + os.environ.get("PATH", "")
        getattr(os, "add_dll_directory", str)(folder)


_add_nvidia_folders()
