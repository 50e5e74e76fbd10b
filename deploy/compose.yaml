# A team installation. See docs/guides/deploy.md.
x-outsample: &outsample
  image: outsample:0.8.0
  pull_policy: never  # the `mlflow` service builds it; a registry's image of this name is not ours
  user: outsample
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 120s

x-no-telemetry: &no-telemetry
  DO_NOT_TRACK: "1"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

x-database: &database
  PGHOST: postgres
  PGPORT: "5432"
  PGUSER: outsample
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}

x-tracking: &tracking
  MLFLOW_TRACKING_URI: http://mlflow:5000
  MLFLOW_TRACKING_USERNAME: admin
  MLFLOW_TRACKING_PASSWORD: ${MLFLOW_PASSWORD:?set it in .env}

x-get: &get "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"

services:
  postgres:
    image: postgres:15.18-bookworm
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: outsample
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    networks: [storage]
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, outsample]

  mlflow:
    <<: *outsample
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: >-
      mlflow server --app-name basic-auth --host 0.0.0.0 --port 5000 --workers 1
      --backend-store-uri postgresql+psycopg:///mlflow
      --artifacts-destination /var/lib/outsample/artifacts
      --allowed-hosts mlflow:5000,localhost:5000,127.0.0.1:5000
    environment:
      <<: [*no-telemetry, *database]
      MLFLOW_AUTH_CONFIG_PATH: /etc/mlflow_users.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_PASSWORD:?set it in .env}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?set it in .env}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    volumes:
      - artifacts:/var/lib/outsample
      - ./mlflow_users.ini:/etc/mlflow_users.ini:ro
    ports: ["127.0.0.1:5000:5000"]
    networks: [default, storage]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *get, "http://127.0.0.1:5000/health"]

  prefect:
    <<: *outsample
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      <<: [*no-telemetry, *database]
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg:///prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set it in .env}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/outsample/ui
    ports: ["127.0.0.1:4200:4200"]
    networks: [default, storage]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *get, "http://127.0.0.1:4200/api/health"]

  runner:
    <<: *outsample
    command:
      - outsample
      - schedule
      - /specs/${SPEC:?set it in .env}
      - --cron=${CRON:?set it in .env}
      - --timezone=${TIMEZONE:-UTC}
    environment:
      <<: [*no-telemetry, *tracking]
      OUTSAMPLE_HOME: /var/lib/outsample
      OUTSAMPLE_MLFLOW_UI_URL: http://127.0.0.1:5000
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set it in .env}
      PREFECT_UI_URL: http://127.0.0.1:4200
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_PORT: "8080"
    volumes:
      - journals:/var/lib/outsample
      - ./specs:/specs:ro
      - ${DATA:?set it in .env}:/data:ro
    networks: [default, jobs]
    depends_on:
      mlflow: {condition: service_healthy}
      prefect: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *get, "http://127.0.0.1:8080/health"]

  # Dask has no passwords, so only the runner shares its network.
  dask-scheduler:
    <<: *outsample
    profiles: [dask]
    command: >-
      dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:8787
    networks: [jobs]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *get, "http://127.0.0.1:8787/health"]

  dask-worker:
    <<: *outsample
    profiles: [dask]
    command: >-
      dask worker tcp://dask-scheduler:8786 --nthreads 1
      --no-dashboard --dashboard-address 127.0.0.1:8790
    networks: [jobs]
    depends_on:
      dask-scheduler: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *get, "http://127.0.0.1:8790/health"]

  # MLflow's model server has no passwords either. Start it once there is a champion.
  model:
    <<: *outsample
    profiles: [serve]
    command:
      - mlflow
      - models
      - serve
      - --model-uri=models:/${MODEL:-penguins}@champion
      - --env-manager=local
      - --host=0.0.0.0
      - --port=5001
    environment:
      <<: [*no-telemetry, *tracking]
    ports: ["127.0.0.1:5001:5001"]
    depends_on:
      mlflow: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *get, "http://127.0.0.1:5001/ping"]

volumes:
  database:
  artifacts:
  journals:

networks:
  storage: {internal: true}
  jobs: {internal: true}
