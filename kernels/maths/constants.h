/* Written by fit.py. A polynomial starts with its highest power. */
#define LN2_1 0x1.62e42fefa39efp-1
#define LN2_2 0x1.abc9e3b39803fp-56
#define SHORT_LN2_1 0x1.62e42fefa4p-1
#define SHORT_LN2_2 -0x1.8432a1b0e2634p-43
#define LOG2_E_1 0x1.71547652b82fep+0
#define LOG2_E_2 0x1.777d0ffda0d24p-56
#define HALF_PI_1 0x1.921fb54442d18p+0
#define HALF_PI_2 0x1.1a62633145c07p-54
#define HALF_PI_3 -0x1.f1976b7ed8fbcp-110
#define TWO_OVER_PI 0x1.45f306dc9c883p-1
#define EXP_TERMS \
    0x1.1f763c51af418p-29, 0x1.af4e1adb84d4fp-26, 0x1.27e4d9a7b9ed3p-22, \
    0x1.71de0219d9c0dp-19, 0x1.a01a01a77e16bp-16, 0x1.a01a01abef7b2p-13, \
    0x1.6c16c16c16148p-10, 0x1.11111111100cep-7, 0x1.5555555555556p-5, \
    0x1.5555555555557p-3, 0x1p-1
#define SIN_TERMS \
    -0x1.ab0da05433dc6p-41, 0x1.61216da2f8fb5p-33, -0x1.ae6453fcad03fp-26, \
    0x1.71de3a5453c9cp-19, -0x1.a01a01a0198cep-13, 0x1.111111111111p-7, \
    -0x1.5555555555555p-3
#define COS_TERMS \
    -0x1.907458a591af7p-37, 0x1.1eeb5bf022724p-29, -0x1.27e4fa0b544edp-22, \
    0x1.a01a019f44f97p-16, -0x1.6c16c16c1693ep-10, 0x1.5555555555555p-5
#define LN2_F_1 0x1.62e43p-1f
#define LN2_F_2 -0x1.05c61p-29f
#define SHORT_LN2_F_1 0x1.62e4p-1f
#define SHORT_LN2_F_2 0x1.7f7d1cp-20f
#define LOG2_E_F 0x1.715476p+0f
#define HALF_PI_F_1 0x1.921fb6p+0f
#define HALF_PI_F_2 -0x1.777a5cp-25f
#define HALF_PI_F_3 -0x1.ee59dap-50f
#define TWO_OVER_PI_F 0x1.45f306p-1f
#define EXP_TERMS_F \
    0x1.a1292ap-13f, 0x1.6d4364p-10f, 0x1.1110dep-7f, \
    0x1.5554e8p-5f, 0x1.555556p-3f, 0x1p-1f
#define SIN_TERMS_F \
    0x1.6db1bp-19f, -0x1.a01382p-13f, 0x1.11110ep-7f, \
    -0x1.555556p-3f
#define COS_TERMS_F 0x1.9bcbep-16f, -0x1.6c12bcp-10f, 0x1.555554p-5f
#define LN10_1 0x1.26bb1bbb55516p+1
#define LN10_2 -0x1.f48ad494ea3e9p-53
#define LOG10_E_1 0x1.bcb7b1526e50ep-2
#define LOG10_E_2 0x1.95355baaafad3p-57
#define THIRD_1 0x1.5555555555555p-2
#define THIRD_2 0x1.5555555555555p-56
#define LOG_TERMS_F \
    0x1.1d9df2p-4f, -0x1.d64804p-4f, 0x1.dea5a6p-4f, \
    -0x1.fcf2acp-4f, 0x1.23d1d8p-3f, -0x1.555b52p-3f, \
    0x1.999d5cp-3f, -0x1.fffffcp-3f, 0x1.555554p-2f
#define LOG_TERMS \
    0x1.2b58f4c8d5f63p-3, 0x1.39fe52a20dc69p-3, 0x1.7462b5152e8a6p-3, \
    0x1.c71c62e40b94ep-3, 0x1.2492492df26cep-2, 0x1.99999999952d8p-2, \
    0x1.5555555555558p-1
#define FINE_LOG_TERMS \
    0x1.e02e59475f3c5p-4, 0x1.df7ccb122450bp-4, 0x1.1118c7da4e209p-3, \
    0x1.3b1395d249ed7p-3, 0x1.745d177a95904p-3, 0x1.c71c71c6eaa18p-3, \
    0x1.2492492492521p-2, 0x1.999999999999ap-2
#define ATAN_TERMS \
    -0x1.8d087295ab9f4p-17, 0x1.1f0adb240a1fbp-13, -0x1.8a2f3ae537bb1p-11, \
    0x1.57cc888719aap-9, -0x1.aef1a8e977bf8p-8, 0x1.a1fe88baf72d4p-7, \
    -0x1.4b974a27ac39fp-6, 0x1.c3ac54a572735p-6, -0x1.147b2825d82f6p-5, \
    0x1.3d3f26d5ea7ffp-5, -0x1.60ebd1489b946p-5, 0x1.854a7b99af61dp-5, \
    -0x1.af00bd568a3d2p-5, 0x1.e1dc0d7679adcp-5, -0x1.1110bfea8ed5ep-4, \
    0x1.3b13aaf4aba4ap-4, -0x1.745d16f26d0a3p-4, 0x1.c71c71c472843p-4, \
    -0x1.249249248c7dap-3, 0x1.99999999998f9p-3, -0x1.5555555555555p-2
#define ASIN_TERMS \
    0x1.d72b2bc8155f8p-6, -0x1.e6aaa8a0a04ccp-7, 0x1.1d189408314eep-6, \
    0x1.65a9c4dfcf8b2p-8, 0x1.52420b04b37bep-7, 0x1.782651caa6547p-7, \
    0x1.c9cf07674736ap-7, 0x1.1c4d35cf95421p-6, 0x1.6e8bb1c8209a2p-6, \
    0x1.f1c71c1db0623p-6, 0x1.6db6db6e31f13p-5, 0x1.3333333332ecap-4, \
    0x1.5555555555556p-3
#define ERF_TERMS \
    0x1.05ffd737fb32ep-34, -0x1.389d4f2641625p-30, 0x1.f7b4bf3b13964p-27, \
    -0x1.5f1ecb6f0764cp-23, 0x1.b9df224ca4b97p-20, -0x1.f4d1e3183f7aep-17, \
    0x1.f9a321d5b8e1ep-14, -0x1.c02db3dac435fp-11, 0x1.565bcd0dbaa38p-8, \
    -0x1.b82ce31284ep-6, 0x1.ce2f21a042b3p-4, -0x1.812746b0379e6p-2, \
    0x1.06eba8214db69p-3
#define ERFC_TERMS \
    -0x1.028cbcef531e9p-29, -0x1.dc7909c24411ap-27, -0x1.0af80f5ec4412p-27, \
    0x1.f14e15a4ea5ep-24, 0x1.0efae29500503p-24, -0x1.c092ec9e579c4p-21, \
    0x1.4304058c2912cp-22, 0x1.7fbaca3ec3c67p-18, -0x1.78a13aa6c8b9p-17, \
    -0x1.996acc421e6adp-16, 0x1.3be0a118700a7p-13, -0x1.a1de7ef22599bp-13, \
    -0x1.8d4a9ca9b1ec4p-11, 0x1.49c671901f9a2p-8, -0x1.09623884a5b0fp-6, \
    0x1.3079edf9ed4c8p-5, -0x1.0fb06dfe401bcp-4, 0x1.7fee004df781ep-4, \
    -0x1.9ddb23c3e9cf7p-4, 0x1.16ecefcfa5fbdp-4, 0x1.f7f5df66fd9e1p-7, \
    -0x1.1df1ad154a29bp-3, 0x1.dd2c8b74febf6p-3
#define LOG_ROOT_TWO_PI_1 0x1.d67f1c864beb5p-1
#define LOG_ROOT_TWO_PI_2 -0x1.65b5a1b7ff5dfp-55
#define STIRLING_TERMS \
    0x1.6813d0b4b0fe4p-8, -0x1.f37f7526af077p-10, 0x1.b94707b01d2a5p-11, \
    -0x1.381377985f3f3p-11, 0x1.a01a019c051efp-11, -0x1.6c16c16c1697cp-9, \
    0x1.5555555555555p-4
#define TWO_OVER_PI_WORDS \
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, \
    0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, \
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, \
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, \
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, \
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, \
    0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab, 0xf0cfbc209af4361d
