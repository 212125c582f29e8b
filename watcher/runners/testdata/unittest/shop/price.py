from .money import whole

__all__ = ["whole"]
