"""What the bridges to PyTorch and JAX share. Nothing here imports either of them."""


def missing_host(module: str, framework: str) -> ModuleNotFoundError:
    message = f"lanewise.{module} needs {framework}, which cannot be imported: pip install {module}"
    return ModuleNotFoundError(message, name=module)
