#pragma once

// OpenGL 3.3 objects with owners. A context must be current for as long as they live.

#include <epoxy/gl.h>

#include <array>
#include <glm/glm.hpp>
#include <span>
#include <string>
#include <vector>

#include "engine/base/vec3.h"

namespace yasps {

inline glm::vec3 to_glm(Vec3 v) { return {v.x, v.y, v.z}; }

class GlObject {
 public:
  enum class Kind { buffer, vertex_array, texture, framebuffer, renderbuffer, program };

  explicit GlObject(Kind kind);
  ~GlObject();
  GlObject(const GlObject&) = delete;
  GlObject& operator=(const GlObject&) = delete;

  GLuint name() const { return name_; }

 private:
  Kind kind_;
  GLuint name_ = 0;
};

class GlBuffer {
 public:
  // Leaves it bound as the array buffer.
  template <class T>
  void upload(const std::vector<T>& values) {
    glBindBuffer(GL_ARRAY_BUFFER, name());
    glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(values.size() * sizeof(T)), values.data(),
                 GL_DYNAMIC_DRAW);
    count_ = static_cast<int>(values.size());
    ++uploads_;
  }
  GLuint name() const { return buffer_.name(); }
  int count() const { return count_; }
  int uploads() const { return uploads_; }

 private:
  GlObject buffer_{GlObject::Kind::buffer};
  int count_ = 0;
  int uploads_ = 0;
};

// An array of floats or vec4s that shaders index.
class TexelBuffer : public GlBuffer {
 public:
  explicit TexelBuffer(GLenum format) : format_(format) { upload(std::vector<glm::vec4>(1)); }
  void bind(int unit) const;

 private:
  GLenum format_;
  GlObject texture_{GlObject::Kind::texture};
};

class GlProgram {
 public:
  // Each stage is common.glsl, and then these files of shaders/ without their extensions.
  GlProgram(const std::vector<std::string>& vertex, const std::vector<std::string>& fragment);

  void use() const { glUseProgram(program_.name()); }
  // It must be in use.
  void set(const char* name, int value) const { glUniform1i(find(name), value); }
  void set(const char* name, bool value) const { glUniform1i(find(name), value ? 1 : 0); }
  void set(const char* name, double value) const { glUniform1f(find(name), static_cast<float>(value)); }
  void set(const char* name, glm::vec2 value) const { glUniform2fv(find(name), 1, &value.x); }
  void set(const char* name, Vec3 value) const { set(name, std::array{to_glm(value)}); }
  void set(const char* name, glm::vec4 value) const { glUniform4fv(find(name), 1, &value.x); }
  void set(const char* name, const glm::mat4& value) const {
    glUniformMatrix4fv(find(name), 1, GL_FALSE, &value[0].x);
  }
  void set(const char* name, std::span<const glm::vec3> values) const {
    glUniform3fv(find(name), count_of(values), &values[0].x);
  }

 private:
  GLint find(const char* name) const { return glGetUniformLocation(program_.name(), name); }

  GlObject program_{GlObject::Kind::program};
};

// A picture to draw into, with several samples for each pixel.
class RenderTarget {
 public:
  // Binds it, at this size.
  void begin(glm::ivec2 size);
  // Averages the samples, and binds the result for further drawing and for reading.
  void resolve() const;
  GLuint result() const { return resolved_.name(); }
  glm::ivec2 size() const { return size_; }

 private:
  glm::ivec2 size_{0, 0};
  GlObject sampled_{GlObject::Kind::framebuffer};
  GlObject resolved_{GlObject::Kind::framebuffer};
  GlObject samples_{GlObject::Kind::renderbuffer};
  GlObject depths_{GlObject::Kind::renderbuffer};
  GlObject pixels_{GlObject::Kind::renderbuffer};
};

class ShadowMap {
 public:
  static constexpr int kSize = 2048;

  ShadowMap();
  // Binds and clears it, for drawing.
  void begin() const;
  void bind(int unit) const;

 private:
  GlObject frame_{GlObject::Kind::framebuffer};
  GlObject depths_{GlObject::Kind::texture};
};

}  // namespace yasps
