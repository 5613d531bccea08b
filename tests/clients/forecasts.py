"""Trains GluonTS's DeepAR with seeded weights, and prints each epoch's loss and a forecast."""

import mxnet as mx
import numpy as np
from gluonts.dataset.common import ListDataset
from gluonts.mx import DeepAREstimator, Trainer
from gluonts.mx.trainer.callback import TrainingHistory

np.random.seed(0)  # With which GluonTS chooses its windows.
random = np.random.default_rng(0)


class Seeded(mx.init.Initializer):
    def _init_weight(self, name, weight):
        weight[:] = random.uniform(-0.1, 0.1, weight.shape)


hours = np.arange(400)
waves = [5 + i + np.sin(hours * np.pi / 12) + 0.05 * random.standard_normal(400) for i in range(4)]
data = ListDataset([{"start": "2020-01-01", "target": wave} for wave in waves], "H")
history = TrainingHistory()
trainer = Trainer(epochs=4, num_batches_per_epoch=8, init=Seeded(), callbacks=[history])
# Dropout would draw other numbers on each library.
estimator = DeepAREstimator("H", 12, trainer=trainer, dropout_rate=0, num_cells=16, batch_size=16)
predictor = estimator.train(data)
for loss in history.loss_history:
    print("epoch", float(loss))

forecast = next(predictor.predict(data, num_samples=2000))
print("median", forecast.samples.shape, round(float(np.median(forecast.samples))))
