# From the repository's root: docker build --file deploy/Dockerfile --tag skillgate .
FROM rust:1-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release

FROM python:3.13-slim-trixie
# git fetches the skills, and uv their packages. Add here what your scripts start, such as nodejs and npm.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv==0.14.0 \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /replica skillgate
COPY --from=build /source/target/release/skillgate /usr/local/bin/
USER 10001:10001
ENTRYPOINT ["skillgate"]
