# docker build -f docker/Dockerfile --target web|worker [--build-arg TORCH=cu126] .
FROM python:3.12-slim-trixie AS build
# "cpu", or the CUDA build of torch, which brings its own libraries and needs only the host's driver.
ARG TORCH=cpu
RUN python -m venv /opt/slantlab
ENV PATH=/opt/slantlab/bin:$PATH
WORKDIR /source
COPY constraints.txt ./
RUN pip install --no-cache-dir --index-url "https://download.pytorch.org/whl/${TORCH}" "$(grep -m1 -o '^torch==[0-9.]*' constraints.txt)"
COPY . .
RUN grep -v -E '^(nvidia-|cuda-|triton)' constraints.txt > pins.txt \
    && pip install --no-cache-dir --constraint pins.txt .

FROM python:3.12-slim-trixie AS base
# For backups. Debian's stable release fixes its version.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home slantlab \
    && install -d -o slantlab -g slantlab -m 700 /data /store
COPY --from=build /opt/slantlab /opt/slantlab
ENV PATH=/opt/slantlab/bin:$PATH SLANTLAB_HOME=/data HF_HOME=/data/huggingface SLANTLAB_LOG=json
USER 1000
WORKDIR /data
ENTRYPOINT ["slantlab"]

FROM base AS web
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["web", "--host", "0.0.0.0"]

FROM base AS worker
HEALTHCHECK --interval=1m --start-period=2m CMD ["slantlab", "worker", "--check"]
CMD ["worker"]
