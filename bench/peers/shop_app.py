"""A shop's customers behind FastAPI, written for speed: all is worked out at the start, and no pydantic."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
from fastapi import FastAPI, Request, Response
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize

LIMIT = 10

customers = {row["id"]: row for row in json.loads(Path(os.environ["CUSTOMERS_FILE"]).read_text())}
lines = pd.read_csv(os.environ["LINES_FILE"], dtype=str).drop_duplicates(["customer_id", "stock_code"])
buyer_of_line, buyer_index = pd.factorize(lines["customer_id"])
item_of_line, item_index = pd.factorize(lines["stock_code"])
buyers, items = buyer_index.tolist(), item_index.tolist()
row_of = {buyer: row for row, buyer in enumerate(buyers)}
name_of = dict(zip(lines["stock_code"], lines["description"], strict=True))

bought = csr_matrix((np.ones(len(lines), np.float32), (buyer_of_line, item_of_line)))
buyers_of_item = normalize(bought).T.tocsr()
unit_items = normalize(bought, axis=0)
item_cosines = (unit_items.T @ unit_items).toarray(order="C")
app = FastAPI()


def answer(document: object) -> Response:
    return Response(json.dumps(document), media_type="application/json")


def items_of(row: int) -> NDArray[np.int32]:
    return np.asarray(bought.indices[bought.indptr[row] : bought.indptr[row + 1]])


def best(scores: NDArray[np.float32]) -> list[tuple[int, float]]:
    top = np.argpartition(-scores, LIMIT)[:LIMIT]
    top = top[np.argsort(-scores[top])]
    return list(zip(top.tolist(), scores[top].tolist(), strict=True))


@app.get("/customers/{id}")
async def lookup(request: Request) -> Response:
    return answer(customers[request.path_params["id"]])


@app.get("/customers/{id}/recommendations")
async def recommendations(request: Request) -> Response:
    owned = items_of(row_of[request.path_params["id"]])
    scores = item_cosines[owned].sum(axis=0)
    scores[owned] = -np.inf
    rows = [{"item": items[i], "name": name_of[items[i]], "score": score} for i, score in best(scores)]
    return answer({"rows": rows})


@app.get("/customers/{id}/similar")
async def similar(request: Request) -> Response:
    row = row_of[request.path_params["id"]]
    owned = items_of(row)
    scores = np.full(len(owned), len(owned) ** -0.5, np.float32) @ buyers_of_item[owned]
    scores[row] = -np.inf
    found = [(customers[buyers[i]], score) for i, score in best(scores)]
    return answer({"rows": [{"id": c["id"], "segment": c["segment"], "similarity": s} for c, s in found]})
