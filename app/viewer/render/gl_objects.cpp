#include "app/viewer/render/gl_objects.h"

#include <algorithm>
#include <stdexcept>

#include "engine/base/embedded_file.h"
#include "engine/base/text.h"

namespace yasps {

std::span<const EmbeddedFile> shader_files();

namespace {

void attach_stage(GLuint program, GLenum stage, std::vector<std::string> names, const char* extension) {
  for (std::string& name : names) name += extension;
  names.insert(names.begin(), "common.glsl");
  std::string source = "#version 330 core\n";
  for (const std::string& name : names)
    source += std::ranges::find(shader_files(), "shaders/" + name, &EmbeddedFile::path)->content;
  const GLuint shader = glCreateShader(stage);
  const char* start = source.c_str();
  glShaderSource(shader, 1, &start, nullptr);
  glCompileShader(shader);
  GLint compiled = 0;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  std::array<char, 2048> log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  glAttachShader(program, shader);
  glDeleteShader(shader);
  if (compiled == 0)
    throw std::runtime_error(text("the graphics driver cannot compile ", names.back(), ": ", log.data()));
}

void require_complete() {
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
    throw std::runtime_error("the graphics driver cannot make a picture of this size");
}

}  // namespace

GlObject::GlObject(Kind kind) : kind_(kind) {
  switch (kind) {
    case Kind::buffer: glGenBuffers(1, &name_); break;
    case Kind::vertex_array: glGenVertexArrays(1, &name_); break;
    case Kind::texture: glGenTextures(1, &name_); break;
    case Kind::framebuffer: glGenFramebuffers(1, &name_); break;
    case Kind::renderbuffer: glGenRenderbuffers(1, &name_); break;
    case Kind::program: name_ = glCreateProgram(); break;
  }
}

GlObject::~GlObject() {
  switch (kind_) {
    case Kind::buffer: glDeleteBuffers(1, &name_); break;
    case Kind::vertex_array: glDeleteVertexArrays(1, &name_); break;
    case Kind::texture: glDeleteTextures(1, &name_); break;
    case Kind::framebuffer: glDeleteFramebuffers(1, &name_); break;
    case Kind::renderbuffer: glDeleteRenderbuffers(1, &name_); break;
    case Kind::program: glDeleteProgram(name_); break;
  }
}

void TexelBuffer::bind(int unit) const {
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(GL_TEXTURE_BUFFER, texture_.name());
  glTexBuffer(GL_TEXTURE_BUFFER, format_, name());
}

GlProgram::GlProgram(const std::vector<std::string>& vertex, const std::vector<std::string>& fragment) {
  attach_stage(program_.name(), GL_VERTEX_SHADER, vertex, ".vert.glsl");
  attach_stage(program_.name(), GL_FRAGMENT_SHADER, fragment, ".frag.glsl");
  glLinkProgram(program_.name());
  GLint linked = 0;
  glGetProgramiv(program_.name(), GL_LINK_STATUS, &linked);
  std::array<char, 2048> log{};
  glGetProgramInfoLog(program_.name(), log.size(), nullptr, log.data());
  if (linked == 0)
    throw std::runtime_error(
        text("the graphics driver cannot link the shader ", vertex.back(), ": ", log.data()));
}

void RenderTarget::begin(glm::ivec2 size) {
  if (size != size_) {
    GLint samples = 0;
    glGetIntegerv(GL_MAX_SAMPLES, &samples);
    const auto attach = [&](const GlObject& frame, const GlObject& storage, GLenum place, GLenum format,
                            int count) {
      glBindFramebuffer(GL_FRAMEBUFFER, frame.name());
      glBindRenderbuffer(GL_RENDERBUFFER, storage.name());
      glRenderbufferStorageMultisample(GL_RENDERBUFFER, count, format, size.x, size.y);
      glFramebufferRenderbuffer(GL_FRAMEBUFFER, place, GL_RENDERBUFFER, storage.name());
    };
    attach(resolved_, pixels_, GL_COLOR_ATTACHMENT0, GL_RGBA8, 0);
    require_complete();
    attach(sampled_, samples_, GL_COLOR_ATTACHMENT0, GL_RGBA8, std::min(samples, 8));
    attach(sampled_, depths_, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24, std::min(samples, 8));
    require_complete();
    size_ = size;
  }
  glBindFramebuffer(GL_FRAMEBUFFER, sampled_.name());
  glViewport(0, 0, size.x, size.y);
}

void RenderTarget::resolve() const {
  glBindFramebuffer(GL_READ_FRAMEBUFFER, sampled_.name());
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved_.name());
  glBlitFramebuffer(0, 0, size_.x, size_.y, 0, 0, size_.x, size_.y, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  glBindFramebuffer(GL_FRAMEBUFFER, resolved_.name());
}

ShadowMap::ShadowMap() {
  glBindTexture(GL_TEXTURE_2D, depths_.name());
  glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, kSize, kSize, 0, GL_DEPTH_COMPONENT, GL_FLOAT,
               nullptr);
  for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER})
    glTexParameteri(GL_TEXTURE_2D, filter, GL_LINEAR);
  for (const GLenum wrap : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T})
    glTexParameteri(GL_TEXTURE_2D, wrap, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
  glBindFramebuffer(GL_FRAMEBUFFER, frame_.name());
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, depths_.name(), 0);
  glDrawBuffer(GL_NONE);
  glReadBuffer(GL_NONE);
  require_complete();
}

void ShadowMap::begin() const {
  glBindFramebuffer(GL_FRAMEBUFFER, frame_.name());
  glViewport(0, 0, kSize, kSize);
  glClear(GL_DEPTH_BUFFER_BIT);
}

void ShadowMap::bind(int unit) const {
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(GL_TEXTURE_2D, depths_.name());
}

}  // namespace yasps
