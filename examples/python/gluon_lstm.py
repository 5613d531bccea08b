"""Trains an LSTM to predict the next character of a text, and lets it continue a prompt."""

import mxnet as mx
from common import SeededHe
from mxnet import autograd, gluon

TEXT = "a moth may nap in the mint, then hop onto the moon. " * 40
ALPHABET = sorted(set(TEXT))
BATCH_SIZE = 8
STEPS = 20

State = list[mx.nd.NDArray]


class LanguageModel(gluon.Block):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = gluon.nn.Embedding(len(ALPHABET), 16)
        self.lstm = gluon.rnn.LSTM(32, num_layers=2)
        self.scores = gluon.nn.Dense(len(ALPHABET), flatten=False)

    def forward(self, characters: mx.nd.NDArray, state: State) -> tuple[mx.nd.NDArray, State]:
        features, state = self.lstm(self.embedding(characters), state)
        return self.scores(features), state


def encode(text: str, columns: int) -> mx.nd.NDArray:
    """Time runs down the columns."""
    return mx.nd.array([ALPHABET.index(character) for character in text]).reshape(columns, -1).T


def continuation(model: LanguageModel, prompt: str, length: int) -> str:
    text, unread, state = prompt, prompt, model.lstm.begin_state(1)
    while len(text) < length:
        scores, state = model(encode(unread, 1), state)
        unread = ALPHABET[int(scores[-1].argmax(axis=1).asscalar())]
        text += unread
    return text


def main() -> None:
    characters = encode(TEXT, BATCH_SIZE)
    model = LanguageModel()
    model.initialize(SeededHe())
    trainer = gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.02})
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()

    for epoch in range(4):
        mean_loss = mx.metric.Loss()
        state = model.lstm.begin_state(BATCH_SIZE)
        for start in range(0, len(characters) - STEPS, STEPS):
            window = characters[start : start + STEPS + 1]
            with autograd.record():
                scores, state = model(window[:-1], [part.detach() for part in state])
                loss = cross_entropy(scores, window[1:]).mean()
            loss.backward()
            gluon.utils.clip_global_norm([p.grad() for p in model.collect_params().values()], 0.5)
            trainer.step(1)
            mean_loss.update(None, loss)
        print(f"epoch {epoch} loss {mean_loss.get()[1]:.5f}")
    print(continuation(model, "a moth", 50))


if __name__ == "__main__":
    main()
