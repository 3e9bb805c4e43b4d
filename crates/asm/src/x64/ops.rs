//! Descriptors of vector instructions, named by their mnemonics without the leading `v`.
//!
//! A `_STORE` form writes its ModRM operand. One line here adds an instruction in all its encodings.

use super::VecOp;

macro_rules! descriptors {
    ($($name:ident = $prefix:literal $opcode:literal $($option:ident $(($argument:literal))?)*;)*) => {
        $(pub const $name: VecOp = VecOp::new($prefix, $opcode)$(.$option($($argument)?))*;)*

        /// Every descriptor with its name.
        pub const ALL: &[(&str, VecOp)] = &[$((stringify!($name), $name)),*];
    };
}

descriptors! {
    // Moves.
    MOVUPS = 0 0x0f10;
    MOVUPS_STORE = 0 0x0f11;
    MOVAPS = 0 0x0f28;
    MOVAPS_STORE = 0 0x0f29;
    MOVDQU = 0xf3 0x0f6f;
    MOVDQU_STORE = 0xf3 0x0f7f;
    MOVDQA = 0x66 0x0f6f;
    MOVDQA_STORE = 0x66 0x0f7f;
    MOVDQU8 = 0xf2 0x0f6f evex_only;
    MOVDQU8_STORE = 0xf2 0x0f7f evex_only;
    MOVDQU16 = 0xf2 0x0f6f evex_only w1;
    MOVDQU16_STORE = 0xf2 0x0f7f evex_only w1;
    MOVDQU64 = 0xf3 0x0f6f evex_only w1;
    MOVDQU64_STORE = 0xf3 0x0f7f evex_only w1;
    MOVD = 0x66 0x0f6e mem(4);
    MOVD_STORE = 0x66 0x0f7e mem(4);
    MOVQ = 0xf3 0x0f7e evex_w1 mem(8);
    MOVQ_STORE = 0x66 0x0fd6 evex_w1 mem(8);
    MOVNTDQ_STORE = 0x66 0x0fe7;
    MOVHLPS = 0 0x0f12;
    MOVLHPS = 0 0x0f16;
    MOVSHDUP = 0xf3 0x0f16;
    PMOVMSKB = 0x66 0x0fd7 no_evex;
    MOVMSKPS = 0 0x0f50 no_evex;
    MOVMSKPD = 0x66 0x0f50 no_evex;
    PMASKMOVD = 0x66 0x0f388c no_evex;
    PMASKMOVD_STORE = 0x66 0x0f388e no_evex;
    PMASKMOVQ = 0x66 0x0f388c no_evex w1;
    PMASKMOVQ_STORE = 0x66 0x0f388e no_evex w1;
    PGATHERDD = 0x66 0x0f3890 mem(4);
    PGATHERDQ = 0x66 0x0f3890 w1 mem(8);
    PSCATTERDD = 0x66 0x0f38a0 evex_only mem(4);
    PSCATTERDQ = 0x66 0x0f38a0 evex_only w1 mem(8);

    // Lanes in and out.
    PBROADCASTB = 0x66 0x0f3878 mem(1);
    PBROADCASTW = 0x66 0x0f3879 mem(2);
    PBROADCASTD = 0x66 0x0f3858 mem(4);
    PBROADCASTQ = 0x66 0x0f3859 evex_w1 mem(8);
    PBROADCASTB_FROM_GPR = 0x66 0x0f387a evex_only;
    PBROADCASTW_FROM_GPR = 0x66 0x0f387b evex_only;
    PBROADCASTD_FROM_GPR = 0x66 0x0f387c evex_only;
    PBROADCASTQ_FROM_GPR = 0x66 0x0f387c evex_only w1;
    BROADCASTSS = 0x66 0x0f3818 mem(4);
    BROADCASTSD = 0x66 0x0f3819 evex_w1 mem(8);
    BROADCASTI128 = 0x66 0x0f385a mem(16);
    PINSRB = 0x66 0x0f3a20 mem(1);
    PINSRW = 0x66 0x0fc4 mem(2);
    PINSRD = 0x66 0x0f3a22 mem(4);
    PINSRQ = 0x66 0x0f3a22 w1 mem(8);
    INSERTPS = 0x66 0x0f3a21 mem(4);
    PEXTRB = 0x66 0x0f3a14 mem(1);
    PEXTRW = 0x66 0x0f3a15 mem(2);
    PEXTRD = 0x66 0x0f3a16 mem(4);
    PEXTRQ = 0x66 0x0f3a16 w1 mem(8);
    INSERTI128 = 0x66 0x0f3a38 mem(16);
    EXTRACTI128 = 0x66 0x0f3a39 mem(16);
    INSERTF128 = 0x66 0x0f3a18 mem(16);
    EXTRACTF128 = 0x66 0x0f3a19 mem(16);
    INSERTI64X4 = 0x66 0x0f3a3a evex_only w1 mem(32);
    EXTRACTI64X4 = 0x66 0x0f3a3b evex_only w1 mem(32);

    // Shuffles and blends.
    PSHUFB = 0x66 0x0f3800;
    PSHUFD = 0x66 0x0f70;
    PSHUFLW = 0xf2 0x0f70;
    PSHUFHW = 0xf3 0x0f70;
    SHUFPS = 0 0x0fc6;
    SHUFPD = 0x66 0x0fc6 evex_w1;
    PALIGNR = 0x66 0x0f3a0f;
    ALIGND = 0x66 0x0f3a03 evex_only;
    SHUFI32X4 = 0x66 0x0f3a43 evex_only;
    PERMILPS = 0x66 0x0f380c;
    PERMILPD = 0x66 0x0f380d evex_w1;
    PERMB = 0x66 0x0f388d evex_only;
    PERMW = 0x66 0x0f388d evex_only w1;
    PERMPD = 0x66 0x0f3816 evex_only w1;
    PCOMPRESSB = 0x66 0x0f3863 evex_only mem(1);
    PCOMPRESSW = 0x66 0x0f3863 evex_only w1 mem(2);
    PCOMPRESSD = 0x66 0x0f388b evex_only mem(4);
    PCOMPRESSQ = 0x66 0x0f388b evex_only w1 mem(8);
    PEXPANDB = 0x66 0x0f3862 evex_only mem(1);
    PEXPANDW = 0x66 0x0f3862 evex_only w1 mem(2);
    PEXPANDD = 0x66 0x0f3889 evex_only mem(4);
    PEXPANDQ = 0x66 0x0f3889 evex_only w1 mem(8);
    PBLENDMB = 0x66 0x0f3866 evex_only;
    PBLENDMW = 0x66 0x0f3866 evex_only w1;
    PBLENDMD = 0x66 0x0f3864 evex_only;
    PBLENDMQ = 0x66 0x0f3864 evex_only w1;
    PERMD = 0x66 0x0f3836;
    PERMPS = 0x66 0x0f3816;
    PERMQ = 0x66 0x0f3a00 w1;
    PERM2I128 = 0x66 0x0f3a46 no_evex;
    PUNPCKLBW = 0x66 0x0f60;
    PUNPCKLWD = 0x66 0x0f61;
    PUNPCKLDQ = 0x66 0x0f62;
    PUNPCKLQDQ = 0x66 0x0f6c evex_w1;
    PUNPCKHBW = 0x66 0x0f68;
    PUNPCKHWD = 0x66 0x0f69;
    PUNPCKHDQ = 0x66 0x0f6a;
    PUNPCKHQDQ = 0x66 0x0f6d evex_w1;
    PBLENDW = 0x66 0x0f3a0e no_evex;
    PBLENDD = 0x66 0x0f3a02 no_evex;
    PBLENDVB = 0x66 0x0f3a4c no_evex;
    BLENDVPS = 0x66 0x0f3a4a no_evex;
    BLENDVPD = 0x66 0x0f3a4b no_evex;

    // Integer arithmetic.
    PADDB = 0x66 0x0ffc;
    PADDW = 0x66 0x0ffd;
    PADDD = 0x66 0x0ffe;
    PADDQ = 0x66 0x0fd4 evex_w1;
    PSUBB = 0x66 0x0ff8;
    PSUBW = 0x66 0x0ff9;
    PSUBD = 0x66 0x0ffa;
    PSUBQ = 0x66 0x0ffb evex_w1;
    PADDSB = 0x66 0x0fec;
    PADDSW = 0x66 0x0fed;
    PADDUSB = 0x66 0x0fdc;
    PADDUSW = 0x66 0x0fdd;
    PSUBSB = 0x66 0x0fe8;
    PSUBSW = 0x66 0x0fe9;
    PSUBUSB = 0x66 0x0fd8;
    PSUBUSW = 0x66 0x0fd9;
    PMULLW = 0x66 0x0fd5;
    PMULLD = 0x66 0x0f3840;
    PMULLQ = 0x66 0x0f3840 evex_only w1;
    PMULUDQ = 0x66 0x0ff4 evex_w1;
    PMULDQ = 0x66 0x0f3828 evex_w1;
    PMADDWD = 0x66 0x0ff5;
    PMADDUBSW = 0x66 0x0f3804;
    PSADBW = 0x66 0x0ff6;
    PMINSB = 0x66 0x0f3838;
    PMINSW = 0x66 0x0fea;
    PMINSD = 0x66 0x0f3839;
    PMINSQ = 0x66 0x0f3839 evex_only w1;
    PMAXSB = 0x66 0x0f383c;
    PMAXSW = 0x66 0x0fee;
    PMAXSD = 0x66 0x0f383d;
    PMAXSQ = 0x66 0x0f383d evex_only w1;
    PMINUB = 0x66 0x0fda;
    PMINUW = 0x66 0x0f383a;
    PMINUD = 0x66 0x0f383b;
    PMAXUB = 0x66 0x0fde;
    PMAXUW = 0x66 0x0f383e;
    PMAXUD = 0x66 0x0f383f;
    PMINUQ = 0x66 0x0f383b evex_only w1;
    PMAXUQ = 0x66 0x0f383f evex_only w1;
    POPCNTB = 0x66 0x0f3854 evex_only;
    POPCNTW = 0x66 0x0f3854 evex_only w1;
    POPCNTD = 0x66 0x0f3855 evex_only;
    POPCNTQ = 0x66 0x0f3855 evex_only w1;
    PLZCNTD = 0x66 0x0f3844 evex_only;
    PLZCNTQ = 0x66 0x0f3844 evex_only w1;
    PABSB = 0x66 0x0f381c;
    PABSW = 0x66 0x0f381d;
    PABSD = 0x66 0x0f381e;
    PABSQ = 0x66 0x0f381f evex_only w1;

    // Logic and shifts.
    PAND = 0x66 0x0fdb;
    PANDN = 0x66 0x0fdf;
    POR = 0x66 0x0feb;
    PXOR = 0x66 0x0fef;
    PTERNLOGD = 0x66 0x0f3a25 evex_only;
    PTEST = 0x66 0x0f3817 no_evex;
    ANDPS = 0 0x0f54;
    ANDNPS = 0 0x0f55;
    ORPS = 0 0x0f56;
    XORPS = 0 0x0f57;
    PSLLW = 0x66 0x0ff1 mem(16);
    PSLLD = 0x66 0x0ff2 mem(16);
    PSLLQ = 0x66 0x0ff3 evex_w1 mem(16);
    PSRLW = 0x66 0x0fd1 mem(16);
    PSRLD = 0x66 0x0fd2 mem(16);
    PSRLQ = 0x66 0x0fd3 evex_w1 mem(16);
    PSRAW = 0x66 0x0fe1 mem(16);
    PSRAD = 0x66 0x0fe2 mem(16);
    PSRAQ = 0x66 0x0fe2 evex_only w1 mem(16);
    PSLLW_IMM = 0x66 0x0f71 digit(6);
    PSLLD_IMM = 0x66 0x0f72 digit(6);
    PSLLQ_IMM = 0x66 0x0f73 evex_w1 digit(6);
    PSRLW_IMM = 0x66 0x0f71 digit(2);
    PSRLD_IMM = 0x66 0x0f72 digit(2);
    PSRLQ_IMM = 0x66 0x0f73 evex_w1 digit(2);
    PSRAW_IMM = 0x66 0x0f71 digit(4);
    PSRAD_IMM = 0x66 0x0f72 digit(4);
    PSRAQ_IMM = 0x66 0x0f72 evex_only w1 digit(4);
    PSLLDQ_IMM = 0x66 0x0f73 digit(7);
    PSRLDQ_IMM = 0x66 0x0f73 digit(3);
    PSLLVD = 0x66 0x0f3847;
    PSLLVQ = 0x66 0x0f3847 w1;
    PSRLVD = 0x66 0x0f3845;
    PSRLVQ = 0x66 0x0f3845 w1;
    PSRAVD = 0x66 0x0f3846;
    PSRAVQ = 0x66 0x0f3846 evex_only w1;
    PSLLVW = 0x66 0x0f3812 evex_only w1;
    PSRLVW = 0x66 0x0f3810 evex_only w1;
    PSRAVW = 0x66 0x0f3811 evex_only w1;
    PROLVD = 0x66 0x0f3815 evex_only;
    PROLVQ = 0x66 0x0f3815 evex_only w1;
    PRORVD = 0x66 0x0f3814 evex_only;
    PRORVQ = 0x66 0x0f3814 evex_only w1;

    // Comparisons. With EVEX the result is a mask register.
    PCMPEQB = 0x66 0x0f74;
    PCMPEQW = 0x66 0x0f75;
    PCMPEQD = 0x66 0x0f76;
    PCMPEQQ = 0x66 0x0f3829 evex_w1;
    PCMPGTB = 0x66 0x0f64;
    PCMPGTW = 0x66 0x0f65;
    PCMPGTD = 0x66 0x0f66;
    PCMPGTQ = 0x66 0x0f3837 evex_w1;
    PCMPB = 0x66 0x0f3a3f evex_only;
    PCMPW = 0x66 0x0f3a3f evex_only w1;
    PCMPD = 0x66 0x0f3a1f evex_only;
    PCMPQ = 0x66 0x0f3a1f evex_only w1;
    PCMPUB = 0x66 0x0f3a3e evex_only;
    PCMPUW = 0x66 0x0f3a3e evex_only w1;
    PCMPUD = 0x66 0x0f3a1e evex_only;
    PCMPUQ = 0x66 0x0f3a1e evex_only w1;
    CMPPS = 0 0x0fc2;
    CMPPD = 0x66 0x0fc2 evex_w1;
    CMPSS = 0xf3 0x0fc2 mem(4);
    CMPSD = 0xf2 0x0fc2 evex_w1 mem(8);
    UCOMISS = 0 0x0f2e mem(4);
    UCOMISD = 0x66 0x0f2e evex_w1 mem(8);

    // Conversions.
    PMOVSXBW = 0x66 0x0f3820 part(2);
    PMOVSXBD = 0x66 0x0f3821 part(4);
    PMOVSXBQ = 0x66 0x0f3822 part(8);
    PMOVSXWD = 0x66 0x0f3823 part(2);
    PMOVSXWQ = 0x66 0x0f3824 part(4);
    PMOVSXDQ = 0x66 0x0f3825 part(2);
    PMOVZXBW = 0x66 0x0f3830 part(2);
    PMOVZXBD = 0x66 0x0f3831 part(4);
    PMOVZXBQ = 0x66 0x0f3832 part(8);
    PMOVZXWD = 0x66 0x0f3833 part(2);
    PMOVZXWQ = 0x66 0x0f3834 part(4);
    PMOVZXDQ = 0x66 0x0f3835 part(2);
    PMOVWB = 0xf3 0x0f3830 evex_only part(2);
    PMOVDB = 0xf3 0x0f3831 evex_only part(4);
    PMOVQB = 0xf3 0x0f3832 evex_only part(8);
    PMOVDW = 0xf3 0x0f3833 evex_only part(2);
    PMOVQW = 0xf3 0x0f3834 evex_only part(4);
    PMOVQD = 0xf3 0x0f3835 evex_only part(2);
    CVTQQ2PS = 0 0x0f5b evex_only w1;
    CVTQQ2PD = 0xf3 0x0fe6 evex_only w1;
    CVTTPD2QQ = 0x66 0x0f7a evex_only w1;
    PACKSSWB = 0x66 0x0f63;
    PACKUSWB = 0x66 0x0f67;
    PACKSSDW = 0x66 0x0f6b;
    PACKUSDW = 0x66 0x0f382b;
    CVTDQ2PS = 0 0x0f5b;
    CVTTPS2DQ = 0xf3 0x0f5b;
    CVTDQ2PD = 0xf3 0x0fe6 part(2);
    CVTTPD2DQ = 0x66 0x0fe6 evex_w1;
    CVTPS2PD = 0 0x0f5a part(2);
    CVTPD2PS = 0x66 0x0f5a evex_w1;
    CVTPH2PS = 0x66 0x0f3813 part(2);
    CVTPS2PH = 0x66 0x0f3a1d part(2);

    // Floating point.
    ADDPS = 0 0x0f58;
    ADDPD = 0x66 0x0f58 evex_w1;
    SUBPS = 0 0x0f5c;
    SUBPD = 0x66 0x0f5c evex_w1;
    MULPS = 0 0x0f59;
    MULPD = 0x66 0x0f59 evex_w1;
    DIVPS = 0 0x0f5e;
    DIVPD = 0x66 0x0f5e evex_w1;
    MINPS = 0 0x0f5d;
    MINPD = 0x66 0x0f5d evex_w1;
    MAXPS = 0 0x0f5f;
    MAXPD = 0x66 0x0f5f evex_w1;
    SQRTPS = 0 0x0f51;
    SQRTPD = 0x66 0x0f51 evex_w1;
    ROUNDPS = 0x66 0x0f3a08;
    ROUNDPD = 0x66 0x0f3a09 evex_w1;
    ROUNDSS = 0x66 0x0f3a0a mem(4);
    ROUNDSD = 0x66 0x0f3a0b evex_w1 mem(8);
    RANGEPS = 0x66 0x0f3a50 evex_only;
    RANGEPD = 0x66 0x0f3a50 evex_only w1;
    RANGESS = 0x66 0x0f3a51 evex_only mem(4);
    RANGESD = 0x66 0x0f3a51 evex_only w1 mem(8);
    FMADD132PS = 0x66 0x0f3898;
    FMADD132PD = 0x66 0x0f3898 w1;
    FMADD213PS = 0x66 0x0f38a8;
    FMADD213PD = 0x66 0x0f38a8 w1;
    FMADD231PS = 0x66 0x0f38b8;
    FMADD231PD = 0x66 0x0f38b8 w1;
    FMADD213SS = 0x66 0x0f38a9 mem(4);
    FMADD213SD = 0x66 0x0f38a9 w1 mem(8);
    FMADD231SS = 0x66 0x0f38b9 mem(4);
    FMADD231SD = 0x66 0x0f38b9 w1 mem(8);

    // Cryptography.
    PCLMULQDQ = 0x66 0x0f3a44;
    AESENC = 0x66 0x0f38dc;
    AESENCLAST = 0x66 0x0f38dd;
    AESDEC = 0x66 0x0f38de;
    AESDECLAST = 0x66 0x0f38df;

    // Mask registers. Those with three operands take `VecLen::L256`.
    KMOVQ = 0 0x0f90 no_evex w1;
    KMOVQ_STORE = 0 0x0f91 no_evex w1;
    KMOVQ_FROM_GPR = 0xf2 0x0f92 no_evex w1;
    KMOVQ_TO_GPR = 0xf2 0x0f93 no_evex w1;
    KANDQ = 0 0x0f41 no_evex w1;
    KANDNQ = 0 0x0f42 no_evex w1;
    KORQ = 0 0x0f45 no_evex w1;
    KXORQ = 0 0x0f47 no_evex w1;
    KXNORQ = 0 0x0f46 no_evex w1;
    KNOTQ = 0 0x0f44 no_evex w1;
    KORTESTQ = 0 0x0f98 no_evex w1;

    // BMI, on general registers.
    ANDN = 0 0x0f38f2 no_evex;
    BLS_GROUP = 0 0x0f38f3 no_evex;
    BZHI = 0 0x0f38f5 no_evex;
    PDEP = 0xf2 0x0f38f5 no_evex;
    PEXT = 0xf3 0x0f38f5 no_evex;
    MULX = 0xf2 0x0f38f6 no_evex;
    SHLX = 0x66 0x0f38f7 no_evex;
    SHRX = 0xf2 0x0f38f7 no_evex;
    SARX = 0xf3 0x0f38f7 no_evex;
    RORX = 0xf2 0x0f3af0 no_evex;
}

/// The immediate with which `RANGEPS` and its kin give the minimum or the maximum, and order the zeros.
pub const fn range_of_extreme(is_max: bool) -> u8 {
    const SIGN_OF_RESULT: u8 = 4;
    SIGN_OF_RESULT | is_max as u8
}
