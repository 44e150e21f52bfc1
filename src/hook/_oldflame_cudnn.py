"""Keeps cuDNN off, where it has no code for the card. For Python 3.6+."""

from typing import Any


def after_torch(torch: Any) -> None:
    """It stays off, since many programs set torch.backends.cudnn.enabled = True out of habit."""
    torch.backends.cudnn.enabled = False

    def keep_off(_enabled: bool) -> None:
        pass

    torch._C._set_cudnn_enabled = keep_off
    setting = getattr(type(torch.backends.cudnn), "__dict__", {}).get("enabled")
    if hasattr(setting, "setter"):
        setting.setter = keep_off  # type: ignore[union-attr]
