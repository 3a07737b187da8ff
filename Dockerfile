# One image for every role.
#   CPU:      docker build -t isyarat .
#   GPU:      docker build -t isyarat --build-arg EXTRAS=gpu .      (CUDA comes as wheels; run it with --gpus all)
#   Cameras:  add `camera`, as in EXTRAS=cpu,camera
FROM python:3.12-slim-bookworm AS build
ARG EXTRAS=cpu
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY isyarat isyarat
ENV PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt
RUN python -m venv /opt/isyarat && /opt/isyarat/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.12-slim-bookworm
ARG EXTRAS=cpu
RUN case "${EXTRAS}" in *camera*) \
        apt-get update \
        && apt-get install -y --no-install-recommends libegl1 libgl1 libgles2 libglib2.0-0 \
        && rm -rf /var/lib/apt/lists/* ;; \
    esac \
    && useradd --uid 10001 --create-home isyarat \
    && install -d -o isyarat -g isyarat -m 700 /data
COPY --from=build /opt/isyarat /opt/isyarat
ENV PATH=/opt/isyarat/bin:$PATH \
    ISYARAT_LOCAL_DATA_DIR=/data \
    ISYARAT_LOCAL_CACHE_DIR=/data/cache \
    ISYARAT_MONITOR_HOST=0.0.0.0 \
    ISYARAT_MONITOR_PORT=9470
USER 10001
WORKDIR /data
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9470/healthz', timeout=5)"]
ENTRYPOINT ["isyarat"]
