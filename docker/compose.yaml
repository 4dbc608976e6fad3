# Needs SLANTLAB_PUBLIC_URL, SLANTLAB_SECRET_KEY, POSTGRES_PASSWORD and BROKER_PASSWORD; see docs/deployment.md.
name: slantlab

x-part: &part
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgresql://slantlab:${POSTGRES_PASSWORD:?choose a password of letters and digits}@database/slantlab
    CELERY_BROKER_URL: redis://:${BROKER_PASSWORD:?choose a password of letters and digits}@broker/0
    SLANTLAB_PUBLIC_URL: ${SLANTLAB_PUBLIC_URL:?such as https://slantlab.example.org}
    SLANTLAB_SECRET_KEY: ${SLANTLAB_SECRET_KEY:?choose 50 or more random characters}
    SLANTLAB_STORE: /store
  volumes: [store:/store, home:/data]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_healthy}

x-worker: &worker
  <<: *part
  build: {context: .., dockerfile: docker/Dockerfile, target: worker}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, jit=off, -c, max_connections=200]
    shm_size: 256m
    environment:
      POSTGRES_USER: slantlab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, -h, localhost, -U, slantlab], interval: 5s}

  broker:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, "", --requirepass, "${BROKER_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${BROKER_PASSWORD:?}
    healthcheck: {test: [CMD, valkey-cli, ping], interval: 5s}

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      SLANTLAB_PUBLIC_URL: ${SLANTLAB_PUBLIC_URL:?}
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]

  web:
    <<: *part
    build: {context: .., dockerfile: docker/Dockerfile, target: web}
    command: [web, --host, 0.0.0.0]

  scheduler:
    <<: *worker
    command: [scheduler]
    healthcheck: {disable: true}

  interactive:
    <<: *worker
    command: [worker, --queue, interactive]

  data:
    <<: *worker
    command: [worker, --queue, data]

  bulk:
    <<: *worker
    command: [worker, --queue, bulk]

  training:
    <<: *worker
    command: [worker, --queue, training]

  gpu:
    <<: *worker
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, target: worker, args: {TORCH: cu126}}
    command: [worker, --queue, bulk, --queue, training]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes: {certificates: {}, database: {}, home: {}, store: {}}
