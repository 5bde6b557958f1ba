"""From a torch model to its logits, and from a fitted temperature back to a torch model."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from types import MethodType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from calibkit._inputs.checks import as_numbers, check_number
from calibkit.basics.arrays import Floats, widened
from calibkit.basics.needs_torch import nn, torch
from calibkit.calibrators.temperature import TemperatureScaling

LABEL_KEYS = ("labels", "label", "targets", "target", "y")
UNPACK = "Say what a batch holds, with unpack=lambda batch: (inputs, labels)."


def collect_logits(
    model: nn.Module,
    loader: Iterable[Any],
    *,
    unpack: Callable[[Any], tuple[Any, Any]] | None = None,
    progress: bool = True,
) -> tuple[Floats, NDArray[Any]]:
    """Run a model over a DataLoader, and return its logits and the labels as NumPy arrays.

    The model runs in evaluation mode, without gradients, on the device of its parameters.
    Afterwards every submodule is back in the mode that it had.

    Parameters
    ----------
    model : nn.Module
        Returns logits, or something that holds them as `.logits` or `["logits"]`.
    loader : iterable of batches
        A batch is a tuple that ends in the labels, or a dict that has them under "labels",
        "label", "targets", "target" or "y". The rest of it is passed to the model.
    unpack : function, optional
        For other batches: takes one, and returns `(inputs, labels)`. A tuple of inputs is passed
        by position, and a dict by name.
    progress : bool
        Show a progress bar if the work takes more than two seconds.

    Returns
    -------
    logits, labels : arrays
        The logits have shape (n, K), or (n,) if the model has one output. A column of labels,
        (n, 1), becomes (n,).

    Examples
    --------
    >>> batches = [(torch.zeros(4, 8), torch.tensor([0, 1, 2, 1]))] * 5
    >>> logits, labels = ck.collect_logits(nn.Linear(8, 3), batches)
    >>> logits.shape, labels.shape
    ((20, 3), (20,))
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be an nn.Module, not {type(model).__name__}.")
    all_logits, all_labels = [], []
    with _evaluating(model), torch.no_grad():
        for batch in tqdm(loader, disable=not progress, delay=2, leave=False):
            inputs, targets = (unpack or _unpack)(batch)
            output = batch_logits(model, inputs)
            # Copies, since a model or a loader may write its next batch into the same memory.
            advice = "Have the loader give class indices."
            labels = np.array(as_numbers(targets, "labels", advice), ndmin=1)
            if labels.shape[1:] == (1,):  # a column, as BCEWithLogitsLoss wants them
                labels = labels[:, 0]
            all_logits.append(_as_rows(np.array(as_numbers(output, "logits")), labels))
            all_labels.append(labels)
    if not all_logits:
        raise ValueError("The loader gave no batches. If it is a generator, make it afresh.")
    return widened(np.concatenate(all_logits)), np.concatenate(all_labels)


class _SignedLikeTheModel:
    """A method that shows the wrapped model's signature, from which exporters read the inputs."""

    def __init__(self, method: Callable[..., torch.Tensor]) -> None:
        self.method = method

    def __get__(self, wrapper: Any, owner: type | None = None) -> Callable[..., torch.Tensor]:
        if wrapper is None:
            return self.method
        if torch.compiler.is_dynamo_compiling():  # which follows the call, and needs no signature
            return partial(self.method, wrapper)

        def forward(self: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
            return method(self, *args, **kwargs)

        method = self.method
        with suppress(ValueError):  # compiled code has no signature
            own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
            others = inspect.signature(wrapper.model.forward).parameters.values()
            vars(forward)["__signature__"] = inspect.Signature([own, *others])
        return MethodType(forward, wrapper)


class WithTemperature(nn.Module):
    """A model whose logits are divided by a fitted temperature.

    It takes the model's arguments and returns a tensor of logits, in float32 at least. The
    temperature is a buffer: `state_dict` and `torch.export` keep it, and no optimiser moves it.
    Export it as you would the model, with the same `dynamic_shapes` or `dynamic_axes`.

    Parameters
    ----------
    model : nn.Module
        Returns logits, as for `collect_logits`. It is shared, not copied.
    temperature : TemperatureScaling or float
        A fitted calibrator, or T itself. Give 1.0 if `load_state_dict` will set it.

    Examples
    --------
    >>> ck.WithTemperature(nn.Identity(), 2.0)(torch.tensor([[4.0, 1.0]]))
    tensor([[2.0000, 0.5000]])
    """

    temperature: torch.Tensor

    def __init__(self, model: nn.Module, temperature: TemperatureScaling | float) -> None:
        super().__init__()
        if isinstance(temperature, TemperatureScaling):
            check_is_fitted(temperature)
            if temperature.inputs != "logits":
                raise ValueError(
                    "This calibrator was fitted on probabilities, and only logits can be divided "
                    "by T. If the model does return logits, fit the calibrator on those."
                )
            if temperature.tails_ is not None:
                raise ValueError(
                    "This calibrator puts a ceiling on the logits before it divides them by T. "
                    "Give the model's logits to its predict_proba, or fit it with ceiling=False."
                )
            temperature = temperature.temperature_
        self.model = model
        self.training = model.training
        value = check_number(temperature, "temperature", least=1e-30)
        self.register_buffer("temperature", torch.tensor(value, dtype=torch.float32))

    @_SignedLikeTheModel
    def forward(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        logits = _logits_in(self.model(*args, **kwargs))
        # In half precision, the division could round two different logits into a tie.
        return logits.to(torch.promote_types(logits.dtype, torch.float32)) / self.temperature


@contextmanager
def _evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode for a while. A frozen layer inside a training model stays frozen after."""
    modes = [(part, part.training) for _, part in model.named_modules(remove_duplicate=False)]
    try:
        with suppress(NotImplementedError):  # an exported model's mode is fixed
            model.eval()
        yield
    finally:
        for part, training in modes:  # parents come first, so each child has the last word
            with suppress(NotImplementedError):
                part.train(training)


def batch_logits(model: nn.Module, inputs: Any) -> torch.Tensor:
    """The model's logits for one batch, which is first moved to the model's device."""
    device = next((t.device for t in chain(model.parameters(), model.buffers())), None)
    return _logits_in(_call(model, _moved(inputs, device)))


def _unpack(batch: Any) -> tuple[Any, Any]:
    """A batch's inputs and labels."""
    if isinstance(batch, Mapping):
        found = [key for key in LABEL_KEYS if key in batch]
        if len(found) != 1:
            raise ValueError(f"Cannot tell which of {list(batch)} holds the labels. {UNPACK}")
        return {key: batch[key] for key in batch if key != found[0]}, batch[found[0]]
    if not isinstance(batch, tuple | list) or len(batch) < 2:
        raise ValueError(f"A batch must hold both inputs and labels. {UNPACK}")
    *inputs, labels = batch
    if len(inputs) == 1 and isinstance(inputs[0], Mapping):
        return inputs[0], labels
    return tuple(inputs), labels


def _moved(value: Any, device: torch.device | None) -> Any:
    """The same inputs, with every tensor in them on the device."""
    if isinstance(value, Mapping):
        return {key: _moved(item, device) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_moved(item, device) for item in value)
    return value.to(device) if device is not None and hasattr(value, "to") else value


def _call(model: nn.Module, inputs: Any) -> Any:
    try:
        if not isinstance(inputs, Mapping):
            return model(*inputs) if isinstance(inputs, tuple) else model(inputs)
        # {"image": ...} should serve a model whose one argument is called x.
        if len(inputs) == 1 and not inputs.keys() <= _argument_names(model):
            return model(*inputs.values())
        return model(**inputs)
    except TypeError as error:
        error.add_note(f"If the batch holds more than the model takes: {UNPACK}")
        raise


def _argument_names(model: nn.Module) -> set[str]:
    try:
        return set(inspect.signature(model.forward).parameters)
    except ValueError:  # compiled code has no signature
        return set()


def _logits_in(output: Any) -> torch.Tensor:
    if isinstance(output, tuple | list) and len(output) == 1:
        output = output[0]
    logits = (
        output.get("logits") if isinstance(output, Mapping) else getattr(output, "logits", None)
    )
    logits = output if logits is None else logits
    if not isinstance(logits, torch.Tensor):
        raise TypeError(
            f"Cannot tell where the logits are in the model's output, a {type(output).__name__}. "
            "Wrap the model in an nn.Module that returns them alone."
        )
    return logits


def _as_rows(logits: Floats, labels: NDArray[Any]) -> Floats:
    """One batch's logits, with a row for each label."""
    if len(labels) == 1 and logits.ndim < 2:  # the model's squeeze() took the row axis too
        logits = logits.reshape(1, -1)
    if logits.ndim not in (1, 2) or len(logits) != len(labels):
        raise ValueError(
            f"A batch gave logits of shape {logits.shape} and labels of shape {labels.shape}, but "
            "each label needs one row. For tokens or pixels, have the model move its class axis "
            "last and reshape to (rows, classes), and flatten the labels alike with unpack=."
        )
    return logits[:, 0] if logits.shape[1:] == (1,) else logits
