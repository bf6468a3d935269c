//! Lets a checkpoint hold the device's plain data, which knows nothing of `serde`.

use bytemuck::Pod;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let values = <&[u8]>::deserialize(deserializer)?.chunks(size_of::<T>());
    values.map(|bytes| bytemuck::try_pod_read_unaligned(bytes).map_err(D::Error::custom)).collect()
}

/// The same for one value.
pub mod one {
    use super::{Deserialize, Deserializer, Error, Pod, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::bytes_of(value))
    }

    pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        bytemuck::try_pod_read_unaligned(<&[u8]>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
