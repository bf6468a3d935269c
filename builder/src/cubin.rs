//! Reads the size of the machine code from a cubin, which is a little-endian ELF file of 64 bits.

/// In the file's header: where the section headers start, the size of one, and their number.
const SECTIONS: (usize, usize) = (0x28, 8);
const SECTION_BYTES: (usize, usize) = (0x3a, 2);
const SECTION_COUNT: (usize, usize) = (0x3c, 2);
/// In a section's header.
const FLAGS: (usize, usize) = (0x08, 8);
const SIZE: (usize, usize) = (0x20, 8);
const EXECUTABLE: usize = 4;

fn field(bytes: &[u8], (offset, len): (usize, usize)) -> Option<usize> {
    Some(bytes.get(offset..offset + len)?.iter().rfold(0, |value, byte| value << 8 | usize::from(*byte)))
}

/// `None` if the file is cut short.
pub fn code_bytes(cubin: &[u8]) -> Option<u32> {
    let (headers, step) = (cubin.get(field(cubin, SECTIONS)?..)?, field(cubin, SECTION_BYTES)?);
    let code = |index| {
        let header = headers.get(index * step..)?;
        Some(if field(header, FLAGS)? & EXECUTABLE != 0 { field(header, SIZE)? as u32 } else { 0 })
    };
    (0..field(cubin, SECTION_COUNT)?).map(code).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_executable_sections_count() {
        let mut file = [0; 256];
        (file[0x28], file[0x3a], file[0x3c]) = (64, 64, 3);
        for (start, flags, size) in [(64, 6, 0x180u16), (128, 2, 999), (192, 6, 0x80)] {
            file[start + 0x08] = flags;
            file[start + 0x20..][..2].copy_from_slice(&size.to_le_bytes());
        }
        assert_eq!((code_bytes(&file), code_bytes(&file[..200])), (Some(0x200), None));
    }
}
