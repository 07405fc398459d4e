openapi: 3.1.0
info:
  title: Kindred
  version: 0.1.0
  summary: Upload a table, train a model on it, and ask the model questions.
  description: |
    A request body is read by its content, whatever its `Content-Type`. Times are RFC 3339 in UTC.
    An unknown field or query option is a 422 that names the nearest known one.
    A request that fails changes nothing that is stored.
    An operation's `x-scope` is the least scope that a key needs for it. Each of `public`, `predict`, `lookup`,
    `read`, `write` and `admin` includes those before it, and what is `open` needs no key.
    Every reply has an `X-Request-Id`: the request's own, if it sent a fit one.
  license: {name: MIT, identifier: MIT}
servers:
  - url: /
security:
  - key: []
  - {}
tags:
  - {name: service, description: The server itself.}
  - {name: datasets, description: Uploaded tables.}
  - {name: jobs, description: Training runs.}
  - {name: models, description: Trained models and their versions.}
  - {name: images, description: Palettes.}
  - {name: webhooks, description: Events that are sent to your servers.}
  - {name: keys, description: Who may call.}

paths:
  /:
    get:
      operationId: getConsole
      x-scope: open
      tags: [service]
      summary: The web console
      security: []
      responses:
        "200": {description: Its page., content: {text/html: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /console/{file}:
    parameters:
      - {name: file, in: path, required: true, schema: {type: string}}
    get:
      operationId: getConsoleFile
      x-scope: open
      tags: [service]
      summary: A script, style or example of the console
      security: []
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: getHealth
      x-scope: open
      tags: [service]
      summary: Tell whether the server is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: getReadiness
      x-scope: open
      tags: [service]
      summary: Tell whether the server takes requests
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503":
          $ref: "#/components/responses/Problem"
          description: The server is still opening its live models, or has begun to stop.
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      operationId: getOpenApi
      x-scope: open
      tags: [service]
      summary: Get this document
      security: []
      responses:
        "200":
          description: This document.
          content:
            application/yaml: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: getMetrics
      x-scope: read
      tags: [service]
      summary: Get the server's counters and gauges
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/backup:
    get:
      operationId: getBackup
      x-scope: admin
      tags: [service]
      summary: Get a consistent copy of the database
      description: A 503 while another copy is being made, and a 507 if the disk has no room for one.
      responses:
        "200":
          description: An SQLite file, which `--db` opens as it is.
          content:
            application/vnd.sqlite3: {schema: {$ref: "#/components/schemas/Bytes"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/algorithms:
    get:
      operationId: listAlgorithms
      x-scope: read
      tags: [service]
      summary: List the algorithms and their parameters
      parameters: &table_options
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/where"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/raw"
      responses:
        "200": {$ref: "#/components/responses/Algorithms"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/datasets:
    get:
      operationId: listDatasets
      x-scope: read
      tags: [datasets]
      summary: List the datasets by name
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Datasets"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/datasets/{name}:
    parameters:
      - $ref: "#/components/parameters/dataset"
    put:
      operationId: putDataset
      x-scope: write
      tags: [datasets]
      summary: Create or replace a dataset
      description: Each column gets the type that fits all of its values. A body with no rows is a 422.
      parameters:
        - $ref: "#/components/parameters/delimiter"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/skip"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/type"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: The dataset was replaced, and its version has gone up.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Dataset"}}
        "201":
          description: The dataset is new.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Dataset"}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getDataset
      x-scope: read
      tags: [datasets]
      summary: Describe a dataset and its columns
      responses:
        "200":
          description: The newest version.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Dataset"}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteDataset
      x-scope: write
      tags: [datasets]
      summary: Delete a dataset
      description: Its models stay, and jobs that were already submitted still run.
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/datasets/{name}/guesses:
    parameters:
      - $ref: "#/components/parameters/dataset"
    get:
      operationId: guessParams
      x-scope: read
      tags: [datasets]
      summary: The parameters that the columns' names suggest
      responses:
        "200":
          description: By algorithm, those of its `params` that could be guessed.
          content:
            application/json:
              schema: {type: object, additionalProperties: {type: object, additionalProperties: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/datasets/{name}/rows:
    parameters:
      - $ref: "#/components/parameters/dataset"
    get:
      operationId: getDatasetRows
      x-scope: read
      tags: [datasets]
      summary: Page through or export a dataset's rows
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: appendRows
      x-scope: write
      tags: [datasets]
      summary: Add rows to a dataset
      description: Columns are matched by name, and a type is widened if the new rows need it.
      parameters:
        - name: replace_by
          in: query
          description: A column. The earlier rows that share a value of it with the new ones are dropped.
          schema: {type: string}
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/delimiter"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/skip"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/type"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: The dataset with the new rows.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Dataset"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/erasures:
    post:
      operationId: erasePeople
      x-scope: admin
      tags: [datasets]
      summary: Erase people from a dataset, its models and the events that wait
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [dataset, column, ids]
              additionalProperties: false
              properties:
                dataset: {$ref: "#/components/schemas/Name"}
                column: {type: string, description: The column that holds the ids.}
                ids: {type: array, minItems: 1, items: {type: [string, integer]}}
      responses:
        "200":
          description: What was erased.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Erasure"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/jobs:
    post:
      operationId: submitJob
      x-scope: write
      tags: [jobs]
      summary: Train a new version of a model
      description: |
        The job trains on the dataset as it is now. Jobs for one model run in turn.
        With `wait`, a job that fails or is canceled answers with its problem, whose `job` is the job's id.
      parameters: &submit_options
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobSpec"}
            example: {model: shop, dataset: customers, algorithm: kmeans}
      responses: &submit_responses
        "200": {$ref: "#/components/responses/JobSucceeded"}
        "202": {$ref: "#/components/responses/JobAccepted"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listJobs
      x-scope: read
      tags: [jobs]
      summary: List the jobs, newest first
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/job"
    get:
      operationId: getJob
      x-scope: read
      tags: [jobs]
      summary: Get a job, or wait for its end
      description: The answer is 200 whatever has become of the job.
      parameters:
        - $ref: "#/components/parameters/wait"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/job"
    post:
      operationId: cancelJob
      x-scope: write
      tags: [jobs]
      summary: Cancel a queued or running job
      description: Canceling again does no harm. A job that has succeeded or failed is a 409.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models:
    get:
      operationId: listModels
      x-scope: read
      tags: [models]
      summary: List the models by name
      description: A row is a model's live version, or its newest if none is live.
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Models"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}:
    parameters:
      - $ref: "#/components/parameters/model"
    get:
      operationId: getModel
      x-scope: read
      tags: [models]
      summary: Describe a version of a model
      responses:
        "200": {$ref: "#/components/responses/Model"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteModel
      x-scope: write
      tags: [models]
      summary: Delete a model or one of its versions
      description: |
        A bare name deletes every version and cancels the model's jobs.
        `name@3` deletes that version alone, and is a 409 if it is live.
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/versions:
    parameters:
      - $ref: "#/components/parameters/model"
    get:
      operationId: listVersions
      x-scope: read
      tags: [models]
      summary: List a model's versions, newest first
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Models"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/promote:
    parameters:
      - $ref: "#/components/parameters/model"
    post:
      operationId: promoteModel
      x-scope: write
      tags: [models]
      summary: Make a version live, or roll back to it
      description: The path must name the version. Jobs that were submitted before this call will not go live.
      responses:
        "200": {$ref: "#/components/responses/Model"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/retrain:
    parameters:
      - $ref: "#/components/parameters/model"
    post:
      operationId: retrainModel
      x-scope: write
      tags: [models]
      summary: Submit a version's spec again, on the newest data
      description: It answers as submitting a job does.
      parameters: *submit_options
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                promote: {type: boolean, description: Whether the new version goes live. By default it does.}
      responses: *submit_responses
  /v1/models/{model}/predict:
    parameters:
      - $ref: "#/components/parameters/model"
    post:
      operationId: predict
      x-scope: predict
      tags: [models]
      summary: Get the model's answer for one row or many
      description: |
        Features are matched by name, without regard to case or outer spaces, and other keys are ignored.
        An absent feature or a value of the wrong type is a 422. A null or an unseen category is answered,
        with `warnings` on that row.
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/raw"
        - name: alert_rate
          in: query
          description: For a detector, the share of ordinary rows to flag, in place of the model's.
          schema: {type: number, minimum: 0, maximum: 1}
        - name: notify
          in: query
          description: For a detector, whether the flagged rows go to webhooks as `anomaly.detected`.
          schema: {type: boolean, default: false}
        - name: explain
          in: query
          description: For a detector, whether every row gets `reasons`, and not only the flagged ones.
          schema: {type: boolean, default: false}
        - $ref: "#/components/parameters/delimiter"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/skip"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/date_order"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: An answer for each row, in the same order.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Predictions"}}
            application/x-ndjson: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/projection:
    parameters:
      - $ref: "#/components/parameters/model"
    get:
      operationId: getProjection
      x-scope: read
      tags: [models]
      summary: Up to 2,000 training rows on a plane
      description: |
        Each has `id`, `x` and `y`. For clusters and segments these are the two principal components of the scaled
        features, and the `cluster` or `segment` follows. For a regression they are the actual and the predicted value.
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/markers:
    parameters:
      - $ref: "#/components/parameters/model"
    get:
      operationId: getMarkers
      x-scope: public
      tags: [models]
      summary: A map model's markers in a viewport
      parameters:
        - name: bbox
          in: query
          description: West, south, east and north in degrees. By default the world.
          schema: {type: string, examples: ["-10,35,30,60"]}
        - {name: zoom, in: query, required: true, description: A fraction is dropped., schema: {type: number}}
      responses:
        "200": {$ref: "#/components/responses/Markers"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/tiles/{z}/{x}/{y}:
    parameters:
      - $ref: "#/components/parameters/model"
      - {name: z, in: path, required: true, schema: {type: integer, minimum: 0, maximum: 30}}
      - {name: x, in: path, required: true, schema: {type: integer, minimum: 0}}
      - {name: "y", in: path, required: true, schema: {type: integer, minimum: 0}}
    get:
      operationId: getTile
      x-scope: public
      tags: [models]
      summary: A map model's markers in one tile
      responses:
        "200": {$ref: "#/components/responses/Markers"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/markers/{cluster_id}/leaves:
    parameters:
      - $ref: "#/components/parameters/model"
      - name: cluster_id
        in: path
        required: true
        description: From a marker of this version. One from any other is a 404.
        schema: {type: integer, format: int64}
    get:
      operationId: getLeaves
      x-scope: public
      tags: [models]
      summary: The points that a marker stands for
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/{table}:
    parameters:
      - $ref: "#/components/parameters/model"
      - $ref: "#/components/parameters/table"
    get:
      operationId: getModelTable
      x-scope: read
      tags: [models]
      summary: Page through or export one of a model's tables
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/{table}/{id}:
    parameters:
      - $ref: "#/components/parameters/model"
      - $ref: "#/components/parameters/table"
      - name: id
        in: path
        required: true
        description: The value of the table's first column, as it was spelled. Percent-encode it, a slash too.
        schema: {type: string}
    get:
      operationId: getModelRow
      x-scope: lookup
      tags: [models]
      summary: Look up one row of a model's table
      responses:
        "200":
          description: The row's fields, after the model and version that they come from.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ModelRow"}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: renameGroup
      x-scope: write
      tags: [models]
      summary: Rename a cluster or a segment
      description: |
        `table` is `clusters` or `segments`, and `id` is the number. The name holds in every version that has that
        number, later ones too. One that another group of this version has, in any case, is a 409.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {type: string, minLength: 1, maxLength: 100, description: One line. Outer spaces are dropped.}
      responses:
        "200":
          description: The renamed row.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ModelRow"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/{table}/{id}/{view}:
    parameters:
      - $ref: "#/components/parameters/model"
      - $ref: "#/components/parameters/table"
      - {name: id, in: path, required: true, schema: {type: string}}
      - name: view
        in: path
        required: true
        description: For the `customers` of a segments model, `similar` or `recommendations`.
        schema: {type: string}
      - name: include_bought
        in: query
        description: Whether `recommendations` may hold items that the customer has bought.
        schema: {type: boolean, default: false}
    get:
      operationId: getRowView
      x-scope: lookup
      tags: [models]
      summary: Rank similar customers or recommended items for one customer
      description: |
        The best come first, and `limit` is 10 unless it is given. `similar` has `id`, `segment` and `similarity`;
        `recommendations` has `item`, `name`, `score` and `because`.
      parameters: *table_options
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/{model}/recommendations:
    parameters:
      - $ref: "#/components/parameters/model"
    post:
      operationId: recommendForCart
      x-scope: public
      tags: [models]
      summary: Recommend items for a cart or a new visitor
      description: Rows of `item`, `name`, `score` and `because`, best first. `limit` is 10 unless it is given.
      parameters: *table_options
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [items]
              additionalProperties: false
              properties:
                items:
                  type: array
                  maxItems: 1000
                  items: {type: [string, number]}
                  description: The cart. An empty one gives what sells best.
      responses:
        "200": {$ref: "#/components/responses/Table"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/images/quantize:
    post:
      operationId: quantizeImage
      x-scope: predict
      tags: [images]
      summary: Reduce a PNG or a JPEG to a palette
      parameters:
        - {name: colors, in: query, schema: {type: integer, minimum: 2, maximum: 256, default: 32}}
        - {name: dither, in: query, schema: {type: boolean, default: false}}
        - {name: format, in: query, schema: {type: string, enum: [png, json], default: png}}
      requestBody:
        required: true
        content:
          image/png: {schema: {$ref: "#/components/schemas/Bytes"}}
          image/jpeg: {schema: {$ref: "#/components/schemas/Bytes"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/FileForm"}}
      responses:
        "200":
          description: An indexed PNG, or a table of `color`, `red`, `green`, `blue`, `alpha` and `share`.
          content:
            image/png: {schema: {$ref: "#/components/schemas/Bytes"}}
            application/json: {schema: {$ref: "#/components/schemas/Page"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/webhooks:
    post:
      operationId: createWebhook
      x-scope: admin
      tags: [webhooks]
      summary: Have events sent to a URL
      description: A private address is a 422 unless `--webhook-allow` names it.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url, events]
              additionalProperties: false
              properties:
                url: {type: string, format: uri}
                events: {type: array, minItems: 1, items: {$ref: "#/components/schemas/EventType"}}
                models:
                  type: [array, "null"]
                  description: Only these models' events. They need not exist yet.
                  minItems: 1
                  maxItems: 1000
                  items: {$ref: "#/components/schemas/Name"}
      responses:
        "201":
          description: The webhook, with the secret that no later reply shows.
          headers:
            Location: {description: The webhook's path., schema: {type: string}}
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Webhook"
                  - type: object
                    required: [secret]
                    properties:
                      secret: {type: string, description: The key of the signatures.}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listWebhooks
      x-scope: admin
      tags: [webhooks]
      summary: List the webhooks, oldest first
      parameters: *table_options
      responses:
        "200":
          description: A table of webhooks.
          content:
            application/json: {schema: {$ref: "#/components/schemas/WebhookPage"}}
            application/x-ndjson: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/webhooks/{id}:
    parameters: &webhook_id
      - {name: id, in: path, required: true, description: The webhook's id., schema: {type: string}}
    get:
      operationId: getWebhook
      x-scope: admin
      tags: [webhooks]
      summary: Get a webhook and the size of its backlog
      responses:
        "200":
          description: The webhook.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Webhook"}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteWebhook
      x-scope: admin
      tags: [webhooks]
      summary: Delete a webhook, with its backlog and its log
      responses:
        "204": {description: It is deleted.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/webhooks/{id}/deliveries:
    parameters: *webhook_id
    get:
      operationId: listDeliveries
      x-scope: admin
      tags: [webhooks]
      summary: List the pending deliveries and the last 1,000 that ended, newest first
      parameters: *table_options
      responses:
        "200":
          description: A table of deliveries.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeliveryPage"}}
            application/x-ndjson: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/keys:
    post:
      operationId: createKey
      x-scope: admin
      tags: [keys]
      summary: Make a key
      description: A 409 if the server has no `KINDRED_API_KEY`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, scope]
              additionalProperties: false
              properties:
                name: {type: string, minLength: 1, description: Up to 200 bytes to know it by.}
                scope: {$ref: "#/components/schemas/Scope"}
                models:
                  type: [array, "null"]
                  description: The key reaches only the paths of these models. Not with the scope `admin`.
                  minItems: 1
                  maxItems: 1000
                  items: {$ref: "#/components/schemas/Name"}
      responses:
        "201":
          description: The key, with the secret that no later reply shows.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Key"
                  - type: object
                    required: [key]
                    properties:
                      key: {type: string, description: The bearer token.}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listKeys
      x-scope: admin
      tags: [keys]
      summary: List the keys, without their secrets
      parameters: *table_options
      responses:
        "200":
          description: A table of keys.
          content:
            application/json: {schema: {$ref: "#/components/schemas/KeyPage"}}
            application/x-ndjson: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/keys/{id}:
    parameters:
      - {name: id, in: path, required: true, description: The key's id., schema: {type: string}}
    delete:
      operationId: deleteKey
      x-scope: admin
      tags: [keys]
      summary: Revoke a key
      responses:
        "204": {description: No further request is admitted with it.}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: |
        The server's `KINDRED_API_KEY`, or a key from `POST /v1/keys`. A server without the former serves only its
        own machine.

  headers:
    Location:
      description: The path of what was made.
      schema: {type: string}

  parameters:
    dataset: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    job: {name: id, in: path, required: true, schema: {type: string}}
    model:
      name: model
      in: path
      required: true
      description: A name for the live version, or `name@3` for version 3.
      schema: {type: string}
    table:
      name: table
      in: path
      required: true
      description: One of the model's `tables`, such as `rows` or `clusters`.
      schema: {type: string}
    limit:
      name: limit
      in: query
      description: The most rows to give. A JSON page has 100 by default and 10,000 at most; an export has no bound.
      schema: {type: integer}
    offset:
      name: offset
      in: query
      description: How many rows to skip.
      schema: {type: integer, minimum: 0, default: 0}
    columns:
      name: columns
      in: query
      description: The columns to give, in this order. The rows then lack the others, even those marked as required.
      explode: false
      schema: {type: array, items: {type: string}}
    sort:
      name: sort
      in: query
      description: The column to sort by, with `-` in front for falling order.
      schema: {type: string}
    where:
      name: where
      in: query
      description: |
        Filters, all of which a row must pass. Each is an option of its own: `where.COLUMN=VALUE` for equality,
        or `where.COLUMN.gte`, `.lte`, `.gt` or `.lt` for a bound.
      style: form
      explode: true
      schema:
        type: object
        propertyNames: {pattern: '^where\.'}
        additionalProperties: {type: string}
      example: {where.age.gte: "30"}
    delimiter:
      name: delimiter
      in: query
      description: What parts the cells of CSV. `comma`, `semicolon`, `tab`, `bar`, `space` or one punctuation mark.
      schema: {type: string}
    decimal:
      name: decimal
      in: query
      description: The decimal mark of numbers.
      schema: {type: string, enum: [".", ",", point, comma]}
    header:
      name: header
      in: query
      description: Whether CSV has a header.
      schema: {type: boolean}
    skip:
      name: skip
      in: query
      description: The lines of CSV to pass over before the header, or before the rows if there is none.
      schema: {type: integer, minimum: 0}
    charset:
      name: charset
      in: query
      description: The text's encoding, by a name that iconv knows, such as `windows-1252` or `utf-16`.
      schema: {type: string, default: utf-8}
    date_order:
      name: date_order
      in: query
      description: Whether the day or the month comes first in a date such as 05/04/2024.
      schema: {type: string, enum: [dmy, mdy]}
    type:
      name: type
      in: query
      description: "`type.COLUMN=TYPE` sets a column's type. A value that does not fit it is a 422."
      style: form
      explode: true
      schema:
        type: object
        propertyNames: {pattern: '^type\.'}
        additionalProperties: {type: string, enum: [integer, number, boolean, text, datetime]}
      example: {type.zip: text}
    format:
      name: format
      in: query
      description: The form of the reply. It overrides `Accept`.
      schema: {type: string, enum: [json, ndjson, csv], default: json}
    raw:
      name: raw
      in: query
      description: In CSV, leaves out the `'` that keeps a spreadsheet from running text as a formula.
      schema: {type: boolean, default: false}
    wait:
      name: wait
      in: query
      description: Seconds to wait for the job to end, up to the server's `--max-wait` (600).
      schema: {type: number, minimum: 0, default: 0}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: Repeating a request with the same key does its work once. With another request the key is a 422.
      schema: {type: string, minLength: 1, maxLength: 255}

  requestBodies:
    Rows:
      required: true
      description: |
        CSV, JSON or NDJSON: plain, gzipped, or as the one file of a form. The first bytes decide which.
        Workbooks, Parquet, archives and any Content-Encoding but gzip or identity are a 415.
      content:
        text/csv: {schema: {type: string}}
        application/gzip: {schema: {$ref: "#/components/schemas/Bytes"}}
        multipart/form-data: {schema: {$ref: "#/components/schemas/FileForm"}}
        application/x-ndjson: {schema: {type: string}}
        application/json:
          schema:
            description: An array of rows, an object with that array as `rows`, or one row.
            oneOf:
              - {type: array, items: {$ref: "#/components/schemas/Row"}}
              - $ref: "#/components/schemas/Row"

  responses:
    Problem:
      description: What went wrong. A 503 comes with `Retry-After`.
      content:
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
    Health:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            required: [status, version]
            properties:
              status: {type: string, const: ok}
              version: {type: string}
    Job:
      description: The job.
      content: &job
        application/json: {schema: {$ref: "#/components/schemas/Job"}}
    JobSucceeded:
      description: The job succeeded within `wait`.
      headers: &location
        Location: {$ref: "#/components/headers/Location"}
      content: *job
    JobAccepted:
      description: The job is stored. There was no `wait`, or it ran out.
      headers: *location
      content: *job
    Model:
      description: The version.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Model"}}
    Table:
      description: A page of JSON, or all the rows as a stream, which is cut short if it fails.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Page"}}
        application/x-ndjson: {schema: {type: string}}
        text/csv: {schema: {type: string}}
    Markers:
      description: |
        A GeoJSON FeatureCollection of at most 10,000 points. A cluster has the properties `cluster`, `cluster_id`,
        `point_count`, `point_count_abbreviated` and `expansion_zoom`; a single point has `id` and the job's `keep`.
      content:
        application/geo+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/FromModel"
              - type: object
                required: [type, features]
                properties:
                  type: {type: string, const: FeatureCollection}
                  features: {type: array, items: {type: object, additionalProperties: true}}
    Algorithms:
      description: A table of algorithms.
      content:
        application/json: {schema: {$ref: "#/components/schemas/AlgorithmPage"}}
        application/x-ndjson: {schema: {type: string}}
        text/csv: {schema: {type: string}}
    Datasets:
      description: A table of datasets.
      content:
        application/json: {schema: {$ref: "#/components/schemas/DatasetSummaryPage"}}
        application/x-ndjson: {schema: {type: string}}
        text/csv: {schema: {type: string}}
    Jobs:
      description: A table of jobs.
      content:
        application/json: {schema: {$ref: "#/components/schemas/JobPage"}}
        application/x-ndjson: {schema: {type: string}}
        text/csv: {schema: {type: string}}
    Models:
      description: A table of model versions.
      content:
        application/json: {schema: {$ref: "#/components/schemas/ModelPage"}}
        application/x-ndjson: {schema: {type: string}}
        text/csv: {schema: {type: string}}

  schemas:
    Name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"}
    ColumnNames: {type: array, items: {type: string}}
    Warnings: {type: array, items: {type: string}, description: Sentences for a person to read.}
    Bytes: {type: string, format: binary}
    FileForm:
      description: One file, under any field name. Other fields are ignored.
      type: object
      properties:
        file: {$ref: "#/components/schemas/Bytes"}
    Problem:
      description: An error, as in RFC 9457.
      type: object
      required: [status, title, code, detail]
      properties:
        status: {type: integer}
        title: {type: string}
        code:
          description: For programs to switch on.
          type: string
          enum: [malformed, unauthorized, forbidden, not_found, method_not_allowed, conflict, too_large,
                 unsupported_media_type, invalid, canceled, out_of_memory, unavailable, disk_full, corrupt,
                 internal]
        detail: {type: string, description: The cause and the cure.}
        field: {type: string, description: The field or option at fault.}
        column: {type: string, description: The data's column at fault.}
        line: {type: integer, description: "In the body, from 1."}
        row: {type: integer, description: "In the data, from 1."}
        job: {type: string, description: The job that was waited for.}
    Row: {type: object, additionalProperties: true, description: Values by column name.}
    Paging:
      type: object
      required: [total, next]
      properties:
        total: {type: integer, description: The rows that pass the filters.}
        next: {type: [string, "null"], description: The path and query of the next page.}
    Page:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
    AlgorithmPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Algorithm"}}
    DatasetSummaryPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/DatasetSummary"}}
    DeliveryPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
    JobPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Job"}}
    KeyPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Key"}}
    ModelPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Model"}}
    WebhookPage:
      allOf:
        - $ref: "#/components/schemas/Paging"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
    Algorithm:
      type: object
      required: [name, summary, params]
      properties:
        name: {type: string}
        summary: {type: string}
        params:
          type: array
          items: {type: object, additionalProperties: true}
          description: Each one's name, type, default and bounds.
    DatasetSummary:
      type: object
      required: [name, version, rows, columns, created_at]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        version: {type: integer}
        rows: {type: integer}
        columns: {type: integer}
        created_at: {type: string, format: date-time}
    Dataset:
      type: object
      required: [name, version, created_at, rows, columns, warnings]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        version: {type: integer}
        created_at: {type: string, format: date-time}
        rows: {type: integer}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Column:
      type: object
      required: [name, type, missing, distinct, distinct_exact]
      properties:
        name: {type: string}
        type: {type: string, enum: [integer, number, boolean, text, datetime]}
        missing: {type: integer}
        distinct: {type: integer}
        distinct_exact:
          type: boolean
          description: If false, `distinct`, `quartiles` and the counts of `commonest` are estimates.
        min: {$ref: "#/components/schemas/ColumnPoint"}
        max: {$ref: "#/components/schemas/ColumnPoint"}
        mean: {$ref: "#/components/schemas/ColumnPoint"}
        deviation:
          type: [number, "null"]
          description: The sample standard deviation, in seconds for datetimes. Null for a single value.
        quartiles: {type: array, minItems: 3, maxItems: 3, items: {$ref: "#/components/schemas/ColumnPoint"}}
        histogram:
          type: object
          description: Bin i holds the values from edge i up to edge i + 1, which only the last bin includes.
          required: [edges, counts]
          properties:
            edges: {type: array, items: {$ref: "#/components/schemas/ColumnPoint"}}
            counts: {type: array, items: {type: integer}}
        commonest:
          type: array
          description: For text, booleans and integers with at most 100 different values.
          maxItems: 10
          items:
            type: object
            required: [value, count]
            properties:
              value: {type: [string, boolean, integer]}
              count: {type: integer}
    ColumnPoint:
      type: [number, string]
      description: A number, or an RFC 3339 time in a column of datetimes. Text and booleans have none.
    # A body's defaults are given in words, since openapi-typescript makes a field with a `default` required.
    JobSpec:
      type: object
      required: [model, dataset, algorithm]
      additionalProperties: false
      properties:
        model: {$ref: "#/components/schemas/Name"}
        dataset: {$ref: "#/components/schemas/Name"}
        algorithm: {type: string, description: A name from `/v1/algorithms`.}
        params: {type: object, additionalProperties: true, description: The algorithm's parameters.}
        features: {$ref: "#/components/schemas/ColumnNames", description: By default every usable column.}
        exclude: {$ref: "#/components/schemas/ColumnNames", description: Left out of the default features.}
        keep: {$ref: "#/components/schemas/ColumnNames", description: Copied into the table `rows`.}
        id:
          type: [string, "null"]
          description: A column of distinct values. By default one that is named like an id, else the row number.
        target: {type: [string, "null"], description: A column of known labels to rate the clusters against.}
        scale: {type: string, enum: [auto, standard, robust, minmax, none], description: By default `auto`.}
        seed: {type: integer, description: By default 0.}
        promote: {type: boolean, description: Whether the new version goes live. By default it does.}
        keep_versions:
          type: integer
          minimum: 1
          description: On success, delete all but so many newest versions and the live one. By default all stay.
    Job:
      type: object
      required: [id, status, progress, stage, model, version, algorithm, dataset, dataset_version, error, created_at,
                 started_at, finished_at]
      properties:
        id: {type: string}
        status: {type: string, enum: [queued, running, succeeded, failed, canceled]}
        progress: {type: number, minimum: 0, maximum: 1}
        stage: {type: [string, "null"], description: What a running job is doing.}
        model: {$ref: "#/components/schemas/Name"}
        version: {type: [integer, "null"], description: The version that the job made.}
        algorithm: {type: string}
        dataset: {$ref: "#/components/schemas/Name"}
        dataset_version: {type: integer}
        error: {oneOf: [{$ref: "#/components/schemas/Problem"}, {type: "null"}]}
        created_at: {type: string, format: date-time}
        started_at: {type: [string, "null"], format: date-time}
        finished_at: {type: [string, "null"], format: date-time}
    Model:
      type: object
      required: [name, version, live, algorithm, dataset, dataset_version, created_at, params, features, ignored,
                 metrics, warnings, tables]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        version: {type: integer}
        live: {type: boolean}
        algorithm: {type: string}
        dataset: {$ref: "#/components/schemas/Name"}
        dataset_version: {type: integer}
        created_at: {type: string, format: date-time}
        params:
          type: object
          additionalProperties: true
          description: The values that were used, so `auto` shows as what was chosen.
        features: {$ref: "#/components/schemas/ColumnNames"}
        ignored:
          type: array
          items:
            type: object
            required: [column, reason]
            properties:
              column: {type: string}
              reason: {type: string}
        metrics:
          type: object
          additionalProperties: true
          description: They depend on the algorithm. One that is undefined is null.
        warnings: {$ref: "#/components/schemas/Warnings"}
        tables: {type: array, items: {type: string}}
    Erasure:
      type: object
      required: [dataset, version, rows, model_versions, deliveries, warnings]
      properties:
        dataset: {$ref: "#/components/schemas/Name"}
        version: {type: [integer, "null"], description: "The dataset's version now, or null if it is gone."}
        rows: {type: integer, description: The rows that were erased from the dataset.}
        model_versions: {type: integer, description: The versions that were rewritten.}
        deliveries: {type: integer, description: The waiting deliveries that were changed.}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Scope: {type: string, enum: [public, predict, lookup, read, write, admin]}
    Key:
      type: object
      required: [id, name, scope, models, created_at]
      properties:
        id: {type: string}
        name: {type: string}
        scope: {$ref: "#/components/schemas/Scope"}
        models: {type: [array, "null"], items: {$ref: "#/components/schemas/Name"}}
        created_at: {type: string, format: date-time}
    EventType: {type: string, enum: [job.succeeded, job.failed, customer.segment_changed, anomaly.detected]}
    Webhook:
      type: object
      required: [id, url, events, models, pending, dropped, created_at]
      properties:
        id: {type: string}
        url: {type: string}
        events: {type: array, items: {$ref: "#/components/schemas/EventType"}}
        models: {type: [array, "null"], items: {$ref: "#/components/schemas/Name"}}
        pending: {type: integer, description: The deliveries that wait or are under way.}
        dropped: {type: integer, description: The deliveries that have given way to a full backlog.}
        created_at: {type: string, format: date-time}
    Delivery:
      type: object
      required: [id, type, model, status, attempts, http_status, error, created_at, next_attempt_at, finished_at]
      properties:
        id: {type: string, description: The `webhook-id` header of each attempt.}
        type: {$ref: "#/components/schemas/EventType"}
        model: {$ref: "#/components/schemas/Name"}
        status: {type: string, enum: [pending, delivered, failed, dropped]}
        attempts: {type: integer}
        http_status: {type: [integer, "null"], description: The answer to the latest attempt that ended.}
        error: {type: [string, "null"]}
        created_at: {type: string, format: date-time}
        next_attempt_at: {type: [string, "null"], format: date-time}
        finished_at: {type: [string, "null"], format: date-time}
    FromModel:
      type: object
      required: [model, version]
      properties:
        model: {$ref: "#/components/schemas/Name"}
        version: {type: integer}
    ModelRow:
      allOf:
        - $ref: "#/components/schemas/FromModel"
        - $ref: "#/components/schemas/Row"
    Predictions:
      allOf:
        - $ref: "#/components/schemas/FromModel"
        - type: object
          required: [rows]
          properties:
            rows: {type: array, items: {$ref: "#/components/schemas/Prediction"}}
    Prediction:
      description: Which fields it has depends on the algorithm.
      type: object
      properties:
        id: {type: [string, "null"], description: The row's value of the model's id column.}
        cluster: {type: integer}
        distance: {type: number, description: "To the cluster's centre, in the scaled space."}
        probability: {type: number, description: How firmly an HDBSCAN cluster holds the row.}
        segment: {type: integer}
        name: {type: string, description: The segment's name.}
        recency_days: {type: [number, "null"], description: From here to `rfm_group` for segments of order lines.}
        frequency: {type: [number, "null"]}
        monetary: {type: [number, "null"]}
        r: {type: [integer, "null"]}
        f: {type: [integer, "null"]}
        m: {type: [integer, "null"]}
        rfm_group: {type: [string, "null"]}
        score: {type: number, description: Higher is stranger.}
        p_value: {type: number, description: The share of ordinary rows that score at least as high.}
        is_anomaly: {type: boolean}
        reasons:
          type: array
          items:
            type: object
            properties: {feature: {type: string}, value: {}, typical: {}, share: {type: number}}
        prediction: {type: [string, number, boolean], description: A class or a number.}
        probabilities: {type: object, additionalProperties: {type: number}, description: By class.}
        warnings: {$ref: "#/components/schemas/Warnings"}
