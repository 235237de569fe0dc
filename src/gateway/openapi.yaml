openapi: 3.1.0
info:
  title: idgen-gateway
  version: "1"
  description: >-
    Unique IDs. IDs are JSON strings, since many are too large for a JSON number.
    Times are UTC, with milliseconds. Every request is safe to repeat. A request's body may be 64 kB at most,
    and must not be compressed.
servers:
  - url: /
security:
  - {}
  - bearerToken: []

paths:
  /api/v1/ids:
    post:
      operationId: GenerateId
      summary: Make one ID
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                format: {$ref: "#/components/schemas/Format"}
                shard: {$ref: "#/components/schemas/Shard"}
                prefix: {$ref: "#/components/schemas/Prefix"}
      responses:
        "200":
          description: The new ID.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NewId"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Unfit"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}

  /api/v1/ids/batch:
    post:
      operationId: GenerateBatch
      summary: Make several IDs
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [count]
              properties:
                count: {type: integer, minimum: 1, maximum: 10000}
                format: {$ref: "#/components/schemas/Format"}
                shard: {$ref: "#/components/schemas/Shard"}
                prefix: {$ref: "#/components/schemas/Prefix"}
      responses:
        "200":
          description: All of the IDs, in the order in which they were made.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Batch"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Unfit"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}

  /api/v1/ids/{id}/info:
    get:
      operationId: ParseId
      summary: Read an ID's time and fields
      parameters:
        - name: id
          in: path
          required: true
          schema: {type: string, minLength: 1, maxLength: 256}
          example: "1748722046063489066"
        - name: format
          in: query
          description: >-
            A format's name or a layout. Left out, the ID is read as a Snowflake if it can be one, and else in
            the most plausible way.
          schema: {type: string, minLength: 1, maxLength: 256}
      responses:
        "200":
          description: What the ID holds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/IdInfo"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Other"}

  /api/v1/health:
    get:
      operationId: Health
      summary: Ask whether IDs can be made
      responses:
        "200":
          description: The status is healthy or warning.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "503":
          description: The status is failing.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        default: {$ref: "#/components/responses/Other"}

  /livez:
    get:
      operationId: Live
      summary: Ask whether the gateway is running
      security: []
      responses:
        "200":
          description: It is, whether or not it can make IDs.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Other"}

  /metrics:
    get:
      operationId: Metrics
      summary: The gateway's metrics
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Other"}

  /openapi.yaml:
    get:
      operationId: OpenApi
      summary: This description
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Other"}

components:
  securitySchemes:
    bearerToken:
      type: http
      scheme: bearer
      description: Required if the gateway was started with --token-file.

  schemas:
    Format:
      type: string
      minLength: 1
      maxLength: 256
      default: snowflake
      description: A name from the view idgen_formats, or a Snowflake layout. The plain-SQL edition has fewer formats.
      examples: [snowflake, uuid_v7, ulid, epoch=2025-01-01 time=41 node=10 sequence=12]
    Shard:
      type: integer
      minimum: 0
      description: >-
        Only with instagram and smalltimeid, which need it where IDs are made in process. One gateway or server
        at a time may generate for a shard.
    Prefix:
      type: string
      maxLength: 63
      description: Only with typeid.
      examples: [user]
    Generator:
      type: string
      description: The node that made the IDs.
      examples: [dc1-worker3]
    NewId:
      type: object
      required: [id, format, generator, timestamp]
      properties:
        id: {type: string}
        format: {type: string, description: As in the request.}
        generator: {$ref: "#/components/schemas/Generator"}
        timestamp:
          type: string
          format: date-time
          description: The time in the ID, or the present time if the format holds none.
    Batch:
      type: object
      required: [ids, count, generator]
      properties:
        ids: {type: array, items: {type: string}}
        count: {type: integer}
        generator: {$ref: "#/components/schemas/Generator"}
    IdInfo:
      type: object
      required: [id, format, components]
      properties:
        id: {type: string, description: As in the request.}
        format: {type: string, description: What the ID was read as.}
        components:
          type: object
          description: >-
            The time, null if the format holds none, and the format's own fields. A field of bytes, such as
            randomness, starts with \x, and comes again as plain hex in randomness_hex.
          required: [timestamp, timestamp_human]
          additionalProperties: true
          properties:
            timestamp: {type: [integer, "null"], format: int64, description: Unix milliseconds.}
            timestamp_human: {type: [string, "null"], examples: ["2024-01-20T15:00:00.123Z"]}
    Health:
      type: object
      description: The members that can be null are so when the database does not answer.
      required: [status, generator_id, clock_offset_ms, uptime_seconds, problems]
      properties:
        status: {type: string, enum: [healthy, warning, failing]}
        generator_id: {type: [string, "null"]}
        clock_offset_ms:
          type: [integer, "null"]
          format: int64
          description: How far the newest ID is ahead of the database's clock. Null where IDs are made in process.
        uptime_seconds: {type: [integer, "null"], format: int64, description: "That of the database, if IDs come from one."}
        problems: {type: array, items: {type: string}}
    Problem:
      type: object
      description: RFC 9457.
      required: [type, title, status, detail]
      properties:
        type: {type: string, format: uri-reference}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The cause, for people."}

  responses:
    BadRequest:
      description: The JSON, format, count, shard, prefix or ID is not valid.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unauthorized:
      description: The token is missing or wrong.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TooLarge:
      description: The body is larger than 64 kB.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unfit:
      description: This gateway cannot make these IDs however often it is asked, as when its node is too wide.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unavailable:
      description: These IDs cannot be made now, as when the lease has ended, the clock is behind or the database is down.
      headers:
        Retry-After:
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Other:
      description: Any other error.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
