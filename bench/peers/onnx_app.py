"""k-means or an isolation forest behind FastAPI, written for speed: no pydantic, and no hop to a thread."""

import json
import os
from operator import itemgetter

import numpy as np
import onnxruntime
from fastapi import FastAPI, Request, Response
from numpy.typing import NDArray

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1  # There is a process for each core.
session = onnxruntime.InferenceSession(os.environ["MODEL_FILE"], options)
features_of = itemgetter(*os.environ["MODEL_FEATURES"].split(","))
app = FastAPI()


async def points_of(request: Request) -> NDArray[np.float32]:
    body = json.loads(await request.body())
    return np.array([features_of(row) for row in body.get("rows", [body])], dtype=np.float32)


def answer(rows: object) -> Response:
    return Response(json.dumps({"rows": rows}), media_type="application/json")


@app.post("/predict")
async def predict(request: Request) -> Response:
    clusters, distances = session.run(None, {"X": await points_of(request)})
    pairs = zip(clusters.tolist(), distances.min(axis=1).tolist(), strict=True)
    return answer([{"cluster": cluster, "distance": distance} for cluster, distance in pairs])


@app.post("/score")
async def score(request: Request) -> Response:
    labels, margins = session.run(None, {"X": await points_of(request)})
    pairs = zip(labels.ravel().tolist(), margins.ravel().tolist(), strict=True)
    return answer([{"score": -margin, "is_anomaly": label < 0} for label, margin in pairs])
