# Run `./dev wheel` first. docs/installing.md explains the image.
FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends graphviz \
    && rm -rf /var/lib/apt/lists/*

# Such as [postgres,delta].
ARG EXTRAS=""
RUN --mount=source=dist,target=/dist \
    pip install --no-cache-dir "$(ls /dist/cutline-*.whl)$EXTRAS"

RUN useradd --uid 10001 --create-home --home-dir /var/lib/cutline cutline
USER 10001
WORKDIR /var/lib/cutline
EXPOSE 7070
ENTRYPOINT ["cutline"]
CMD ["--help"]
