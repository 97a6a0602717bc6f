"""Operations, the torch and OpenVINO back ends, threads and caches."""
