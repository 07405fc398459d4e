"""A k-means model behind FastAPI, written for speed: no pydantic, and no hop to a thread."""

import json
import os
from operator import itemgetter

import numpy as np
import onnxruntime
from fastapi import FastAPI, Request, Response

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1  # There is a process for each core.
session = onnxruntime.InferenceSession(os.environ["MODEL_FILE"], options)
features_of = itemgetter(*os.environ["MODEL_FEATURES"].split(","))
app = FastAPI()


@app.post("/predict")
async def predict(request: Request) -> Response:
    body = json.loads(await request.body())
    points = np.array([features_of(row) for row in body.get("rows", [body])], dtype=np.float32)
    clusters, distances = session.run(None, {"X": points})
    pairs = zip(clusters.tolist(), distances.min(axis=1).tolist(), strict=True)
    rows = [{"cluster": cluster, "distance": distance} for cluster, distance in pairs]
    return Response(json.dumps({"rows": rows}), media_type="application/json")
